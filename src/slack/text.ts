import { utcTime } from "../runs/wording.ts";
import { SECOND } from "../runtime/clock.ts";
import { redact } from "../runtime/redact.ts";

/** Slack markup in which every value has been escaped and cut to a bounded size. Only this file makes one. */
class Markup {
  constructor(readonly text: string) {}
}

export type { Markup };

/** What a condition leaves behind when a part is not wanted. */
export type Absent = false | undefined | null | "" | 0;

const VALUE_SIZE = 300;
const ENTITIES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;" };
// Slack has no escape for its formatting marks, so those that would format give way to look-alikes.
const LOOK_ALIKES: Record<string, string> = { "*": "∗", _: "＿", "~": "∼", "`": "ˋ" };
const FORMATTED = /(?<![\p{L}\p{N}])([*_~])(?=\S)(.*?\S)\1(?![\p{L}\p{N}])/gu;
const CODE_SPAN = /((?<!`)`[^`]+`(?!`))/;
const INVISIBLE = /[\p{Cc}\p{Cs}\p{Zl}\p{Zp}\p{Bidi_Control}]+/gu;

/** The characters that a text takes up in a request, which is what Slack's limit on a whole message counts. */
export const sizeOf = (text: string): number => JSON.stringify(text).length - 2;

const withEntities = (text: string): string =>
  text.replace(/[&<>]/g, (mark) => ENTITIES[mark] ?? mark).replace(/@(?=here|channel|everyone)/gi, "@\u2060");

const withoutBackticks = (text: string): string => text.replaceAll("`", "ˋ");

/** One redacted line that takes up about `size` at most once it is escaped. */
export function oneLine(value: string, size: number): string {
  // Redaction comes before the cut, which could part a secret from the text that gives it away.
  const line = redact(value.slice(0, size + 10_000)).replace(INVISIBLE, " ");
  let kept = "";
  let used = 0;
  for (const character of line) {
    used += character === "@" ? 2 : sizeOf(ENTITIES[character] ?? character);
    if (used >= size) return `${kept}…`;
    kept += character;
  }
  return kept;
}

/** A value that may be longer or must be shorter than usual. Its `code spans` stay code. */
export function upTo(size: number, value: string): Markup {
  const inert = (text: string) =>
    withoutBackticks(text).replace(FORMATTED, (span) => span.replace(/[*_~]/g, (mark) => LOOK_ALIKES[mark] ?? mark));
  const parts = oneLine(value, size).split(CODE_SPAN);
  return new Markup(withEntities(parts.map((part, index) => (index % 2 ? part : inert(part))).join("")));
}

/** Strings are escaped and cut short, and markup is spliced in as it is. */
export function md(parts: TemplateStringsArray, ...values: (string | number | Markup)[]): Markup {
  const texts = values.map((value) => (value instanceof Markup ? value : upTo(VALUE_SIZE, String(value))).text);
  return new Markup(String.raw({ raw: parts }, ...texts));
}

export const present = <T>(parts: readonly (T | Absent)[]): T[] => parts.filter((part): part is T => !!part);

export const joined = (parts: readonly (Markup | Absent)[], separator: " " | " · " | ", " | "\n" = " · "): Markup =>
  new Markup(
    present(parts)
      .map(({ text }) => text)
      .join(separator),
  );

/** The name of a cluster, a node, a version or a person. */
export const name = (value: string): Markup => upTo(80, value);

export const code = (value: string): Markup => new Markup(`\`${withEntities(withoutBackticks(oneLine(value, 200)))}\``);

export function codeBlock(lines: readonly string[], width: number): Markup {
  const shown = lines.map((line) => withEntities(withoutBackticks(oneLine(line, width))));
  return new Markup(["```", ...shown, "```"].join("\n"));
}

/** Notifies the user or the user group, when it is in a new message. Anything but an id is shown as text. */
export function mention(id: string): Markup {
  if (/^[UW][A-Z0-9]{2,30}$/.test(id)) return new Markup(`<@${id}>`);
  return /^S[A-Z0-9]{2,30}$/.test(id) ? new Markup(`<!subteam^${id}>`) : name(id);
}

/** Plain text in which Slack users and groups appear as `@U0AAAAAAA`. For replies that only one person sees. */
export const withPeople = (size: number, value: string): Markup =>
  new Markup(upTo(size, value).text.replace(/@([UWS][A-Z0-9]{8,20})\b/g, (_, id: string) => mention(id).text));

export const channelLink = (id: string): Markup => (/^[A-Z0-9]{2,30}$/.test(id) ? new Markup(`<#${id}>`) : name(id));

export const link = (url: string, label: Markup): Markup =>
  new Markup(`<${withEntities(encodeURI(url))}|${label.text}>`);

const FORMATS = { short: "{date_short_pretty} {time}", weekday: "{date_long_pretty} {time}", time: "{time}" };

/** Shown in each reader's own time zone. */
export const when = (ms: number, format: keyof typeof FORMATS = "short"): Markup =>
  new Markup(`<!date^${Math.floor(ms / SECOND)}^${FORMATS[format]}|${utcTime(ms)}>`);
