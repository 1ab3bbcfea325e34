import { type Line, unescapeQuotes, type Watcher } from "./lines.ts";
import type { Rule, Sign } from "./rule.ts";
import { RULES } from "./rules/index.ts";

export interface Hit {
  rule: Rule;
  sign: Sign;
  recovers: boolean;
  line: Line;
  /** The words to centre an excerpt on. */
  focus: string;
  /** Label and name, such as `flag --network-plugin`; empty if the line names nothing. */
  name: string;
}

const ENTRIES = RULES.flatMap((rule) => [
  ...rule.signs.map((sign) => ({ rule, sign, recovers: false })),
  ...(rule.recovery ?? []).map((sign) => ({ rule, sign, recovers: true })),
]).map((entry, order) => ({ ...entry, order }));

const CUES = [...new Set(ENTRIES.flatMap(({ sign }) => [...sign.cues, ...(sign.after ?? [])]))]
  .map((cue) => cue.toLowerCase())
  .sort((a, b) => b.length - a.length);

const PATTERN = new RegExp(CUES.map((cue) => cue.replace(/[^\w ]/g, "\\$&")).join("|"), "gi");

// The pattern reports only the longest cue at a position, which must stand in for those that it starts with.
const BY_CUE = new Map(
  CUES.map((cue) => [
    cue,
    ENTRIES.filter(({ sign }) => sign.cues.some((own) => cue.startsWith(own.toLowerCase()))).map((entry) => ({
      ...entry,
      cue,
    })),
  ]),
);

/** Reports every recovery that a line shows, and the first rule that it is a sign of. */
export function watchSigns(report: (hit: Hit) => void): Watcher {
  const seen = new Set<string>();
  return {
    pattern: PATTERN,
    see(line) {
      const cues = new Set(line.matches.map((match) => match.toLowerCase()));
      const text = unescapeQuotes(line.text);
      const candidates = [...cues].flatMap((cue) => BY_CUE.get(cue) ?? []).sort((a, b) => a.order - b.order);
      let claimed = false;
      for (const { rule, sign, recovers, cue } of candidates) {
        if ((claimed && !recovers) || !fits(sign, text, line.around, seen)) continue;
        claimed ||= !recovers;
        report({ rule, sign, recovers, line, focus: sign.with?.exec(text)?.[0] ?? cue, name: nameIn(text, rule) });
      }
      for (const cue of cues) seen.add(cue);
    },
  };
}

const fits = (sign: Sign, text: string, around: string, seen: Set<string>): boolean =>
  (sign.after?.every((cue) => seen.has(cue.toLowerCase())) ?? true) &&
  (sign.also?.test(text) ?? true) &&
  (sign.with?.test(text) ?? true) &&
  !sign.unless?.test(text) &&
  (sign.near?.test(around) ?? true);

function nameIn(text: string, rule: Rule): string {
  for (const [label, patterns] of Object.entries(rule.names ?? {})) {
    for (const pattern of patterns) {
      const name = pattern.exec(text)?.[1];
      if (name) return `${label} ${name}`;
    }
  }
  return "";
}
