import type { KnownBlock, MrkdwnElement, PlainTextElement } from "@slack/types";
import { type Absent, joined, type Markup, md, oneLine, present, sizeOf } from "./text.ts";

/** A message's notification text and its blocks. */
export interface Content {
  text: string;
  blocks: KnownBlock[];
}

/** Slack allows 3,000 in a section. */
const SECTION_SIZE = 2900;

// Unless a text is verbatim, Slack turns bare names and addresses in it into mentions and links.
export const mrkdwn = ({ text }: Markup): MrkdwnElement => ({ type: "mrkdwn", text, verbatim: true });

export const plain = (text: string, size = 75): PlainTextElement => ({
  type: "plain_text",
  text: oneLine(text, size),
  emoji: false,
});

/** The first lines, as many as fit in `size`. */
export function fitting(lines: Iterable<Markup>, size: number): Markup[] {
  const kept: Markup[] = [];
  let used = 0;
  for (const line of lines) {
    used += sizeOf(line.text) + 2;
    if (used > size) break;
    kept.push(line);
  }
  return kept;
}

/** As many of the items as fit in `size`, a line each, and a count of the rest. */
export function listOf<T>(items: readonly T[], line: (item: T) => Markup, size: number, hint = md``) {
  function* lines() {
    for (const item of items) yield line(item);
  }
  const kept = fitting(lines(), size);
  const left = items.length - kept.length;
  return items.length > 0 ? joined([...kept, left > 0 && md`… and ${left} more ${hint}`], "\n") : undefined;
}

/** All the lines, in groups that fit one section each. */
export function inChunks(lines: readonly Markup[]): Markup[][] {
  const chunks: Markup[][] = [];
  for (const line of lines) {
    const last = chunks.at(-1);
    if (last && fitting([...last, line], SECTION_SIZE).length > last.length) last.push(line);
    else chunks.push([line]);
  }
  return chunks;
}

/** The lines in up to `most` sections, and a count of the rest. */
export function sections(lines: readonly Markup[], most: number, hint: Markup): (KnownBlock | Absent)[] {
  const chunks = inChunks(lines);
  const left = chunks.slice(most).flat().length;
  return [
    ...chunks.slice(0, most).map((chunk) => section(...chunk)),
    left > 0 && section(md`… and ${left} more ${hint}`),
  ];
}

function paragraph(lines: readonly (Markup | Absent)[]): MrkdwnElement | undefined {
  const filled = present(lines).filter(({ text }) => text.trim());
  const text = listOf(filled, (line) => line, SECTION_SIZE);
  return text && mrkdwn(text);
}

export function section(...lines: (Markup | Absent)[]): KnownBlock | undefined {
  const text = paragraph(lines);
  return text && { type: "section", text, expand: true };
}

/** Small print. */
export function context(...lines: (Markup | Absent)[]): KnownBlock | undefined {
  const text = paragraph(lines);
  return text && { type: "context", elements: [text] };
}

export const content = (summary: Markup, ...blocks: (KnownBlock | Absent)[]): Content => ({
  text: summary.text,
  blocks: present(blocks),
});

/** A message of a few lines. The first is also what a notification shows. */
export const notice = (first: Markup, ...rest: (Markup | Absent)[]): Content => content(first, section(first, ...rest));

// Every `<` in a value is escaped, so only real mentions match.
const MENTION = /<(?:@|!subteam\^)[A-Z0-9]+>/g;

/** The same message, naming nobody. */
export const withoutMentions = (message: Content): Content => JSON.parse(JSON.stringify(message).replace(MENTION, "…"));

/** What stands in for a message that Slack will not take. It notifies the same people. */
export function headlineOnly({ text, blocks }: Content, why: string): Content {
  const people = new Set(JSON.stringify(blocks).match(MENTION));
  return { text: [text, ...people, md`(Slack did not take the rest: ${why}.)`.text].join(" "), blocks: [] };
}
