import { unescapeQuotes, type Watcher } from "./lines.ts";
import type { Rule, Sign } from "./rule.ts";
import { RULES } from "./rules/index.ts";

export interface Hit {
  rule: Rule;
  sign: Sign;
  recovers: boolean;
  text: string;
  offset: number;
  /** Label and name, such as `flag --network-plugin`; empty if the line names nothing. */
  name: string;
}

const ENTRIES = RULES.flatMap((rule) => [
  ...rule.signs.map((sign) => ({ rule, sign, recovers: false })),
  ...(rule.recovery ?? []).map((sign) => ({ rule, sign, recovers: true })),
]);

const CUES = [...new Set(ENTRIES.flatMap(({ sign }) => [...sign.cues, ...(sign.after ?? [])]))]
  .map((cue) => cue.toLowerCase())
  .sort((a, b) => b.length - a.length);

const PATTERN = new RegExp(CUES.map((cue) => cue.replace(/[^\w ]/g, "\\$&")).join("|"), "gi");

type Entry = (typeof ENTRIES)[number];

/** A log repeats a few combinations of cues, so their entries are remembered, up to this many. */
const MOST_KNOWN = 2000;

// The pattern reports only the longest cue at a position, which must stand in for those that it starts with.
const BY_CUE = new Map(
  CUES.map((cue) => [cue, ENTRIES.filter(({ sign }) => sign.cues.some((own) => cue.startsWith(own.toLowerCase())))]),
);

/** The entries that these matches call for, in the rules' order. */
function entriesFor(matches: string[]): Entry[] {
  const wanted = new Set(matches.flatMap((match) => BY_CUE.get(match.toLowerCase()) ?? []));
  return ENTRIES.filter((entry) => wanted.has(entry));
}

/** Reports every recovery that a line shows, and the first rule that it is a sign of. */
export function watchSigns(report: (hit: Hit) => void): Watcher {
  const seen = new Set<string>();
  const known = new Map<string, Entry[]>();
  return {
    pattern: PATTERN,
    see(line) {
      const key = line.matches.join("\n");
      let entries = known.get(key);
      if (!entries) {
        if (known.size >= MOST_KNOWN) known.clear();
        entries = entriesFor(line.matches);
        known.set(key, entries);
        for (const match of line.matches) seen.add(match.toLowerCase());
      }
      const text = unescapeQuotes(line.text);
      let claimed = false;
      for (const { rule, sign, recovers } of entries) {
        if ((claimed && !recovers) || !fits(sign, text, line.around, seen)) continue;
        claimed ||= !recovers;
        report({ rule, sign, recovers, text: line.text, offset: line.offset, name: nameIn(text, rule) });
      }
    },
  };
}

/** The words of a hit to centre its excerpt on. */
export const focusOf = ({ sign, text }: Hit): string | undefined =>
  sign.with?.exec(unescapeQuotes(text))?.[0] ?? sign.cues.find((cue) => text.toLowerCase().includes(cue.toLowerCase()));

const fits = (sign: Sign, text: string, around: string, seen: Set<string>): boolean =>
  (sign.after?.every((cue) => seen.has(cue.toLowerCase())) ?? true) &&
  (sign.also?.test(text) ?? true) &&
  (sign.with?.test(text) ?? true) &&
  !sign.unless?.test(text) &&
  (sign.near?.test(around) ?? true) &&
  !sign.notNear?.test(around);

function nameIn(text: string, rule: Rule): string {
  for (const [label, patterns] of Object.entries(rule.names ?? {})) {
    for (const pattern of patterns) {
      const name = pattern.exec(text)?.[1];
      if (name) return `${label} ${name}`;
    }
  }
  return "";
}
