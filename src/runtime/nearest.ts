import { closest } from "fastest-levenshtein";

/** The choice most like what was typed, whatever its case. Undefined only when there are no choices. */
export function nearest(typed: string, choices: readonly string[]): string | undefined {
  const lowered = choices.map((choice) => choice.toLowerCase());
  return choices[lowered.indexOf(closest(typed.slice(0, 100).toLowerCase(), lowered))];
}
