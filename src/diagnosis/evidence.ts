import { redact } from "../runtime/redact.ts";
import { unescapeQuotes } from "./lines.ts";

export const MOST_LINES = 10;
const WIDTH = 300;
const LEAD = 100;
/** Go wraps errors from the outside in, so a long line ends with its innermost cause. */
const TAIL = 110;

/** The same for lines that differ only in times, counters, addresses and ids. */
export const shapeOf = (line: string): string => line.replace(/\d[\da-f]*/g, "0").replace(/\s+/g, " ");

/** The line as it may be shown. Redaction comes first, since a cut could part a secret from its name. */
export function excerpt(line: string, focus = ""): string {
  const text = unescapeQuotes(redact(line))
    .replace(/[\s\p{Cc}\p{Cf}\ufffd]+/gu, " ")
    .trim();
  if (text.length <= WIDTH) return text;
  const at = text.toLowerCase().indexOf(focus.toLowerCase());
  const start = Math.max(0, Math.min(at - LEAD, text.length - WIDTH));
  const end = start + WIDTH;
  const kept = end < text.length ? `${text.slice(start, end - TAIL)}…${text.slice(-TAIL)}` : text.slice(start);
  return `${start > 0 ? "…" : ""}${kept}`.replace(/\p{Cs}/gu, "");
}
