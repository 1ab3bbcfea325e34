import { redact } from "../runtime/redact.ts";
import { excerpt, MOST_LINES, shapeOf } from "./evidence.ts";
import type { Line, Watcher } from "./lines.ts";

const TROUBLE = /[Ee]rror|ERRO|[Ff]ail|FAIL|[Ff]atal|FATA|panic|PANIC|[EF]\d{4} \d|E: |[Uu]nable to|Gave up|timed out/g;
const FATAL =
  /\b(?:fatal|FATAL?|panic|PANIC)\b|\bF\d{4} \d|command failed|\[ERROR |error execution phase|Gave up|^(?:[Ee]rror|E): |\]: [Ee]rror: /;
/** What every healthy kubelet logs as an error. */
const ROUTINE = /Unable to read config path|ContainerStatus from runtime service failed|DeleteContainer returned error/;
/** Lines kept per level. Each pins the chunk that it was cut from, so this bounds memory. */
const KEPT = 200;

/** Collects the lines to show when no rule matches: the last fatal ones, then the last errors. */
export function watchTrouble(): Watcher & { likeliest(tail: string): string[] } {
  let fatal: Line[] = [];
  let errors: Line[] = [];
  return {
    pattern: TROUBLE,
    see(line) {
      // Only fatal lines are folded as they come: errors are too many, and an early one tells little.
      if (FATAL.test(line.text)) {
        if (fatal.push(line) > KEPT) fatal = lastDistinct(fatal).slice(0, MOST_LINES).reverse();
      } else if (errors.push(line) > KEPT) errors = errors.slice(KEPT / 4);
    },
    likeliest(tail) {
      const shown = [...lastDistinct(fatal), ...lastDistinct(errors).filter(({ text }) => !ROUTINE.test(text))].slice(
        0,
        MOST_LINES,
      );
      if (shown.length === 0) return lastLines(tail);
      return shown.sort((a, b) => a.offset - b.offset).map((line) => excerpt(line.text, line.matches[0]));
    },
  };
}

/** Newest first. */
function lastDistinct(lines: Line[]): Line[] {
  const byShape = new Map<string, Line>();
  for (const line of lines.toReversed()) {
    const shape = shapeOf(line.text);
    if (!byShape.has(shape)) byShape.set(shape, line);
  }
  return [...byShape.values()];
}

/** A hang prints no error, so where the log stops is all there is. It is redacted whole, since a key spans lines. */
function lastLines(tail: string): string[] {
  const lines = redact(tail)
    .split("\n")
    .map((line) => excerpt(line));
  return [...new Set(lines.filter(Boolean).reverse())].slice(0, MOST_LINES / 2).reverse();
}
