export const DAY_NAMES = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];

const SETS = new Map([
  ["daily", "mon-sun"],
  ["every day", "mon-sun"],
  ["weekdays", "mon-fri"],
  ["weekend", "sat-sun"],
  ["weekends", "sat-sun"],
]);

/** `sat` for 6. */
export const shortDay = (day: number): string => DAY_NAMES[day - 1]?.slice(0, 3) ?? "";

/** Zero for a word that is no day. Two letters tell every day apart. */
function dayNumber(word: string): number {
  const stem = word.trim().replace(/\.$|(?<=day|wed)s$/, "");
  return stem.length < 2 ? 0 : DAY_NAMES.findIndex((name) => name.startsWith(stem)) + 1;
}

/** `Sat`, `saturday`, `mon-fri`, `Fri to Mon` or `weekends` as day numbers. Undefined for anything else. */
export function parseDays(text: string): number[] | undefined {
  const typed = text.trim().toLowerCase();
  const ends = (SETS.get(typed) ?? typed).split(/[-–—]|\.\.| to /).map(dayNumber);
  const [first, last = first] = ends;
  if (!first || !last || ends.length > 2) return undefined;
  return Array.from({ length: ((last - first + 7) % 7) + 1 }, (_, index) => ((first - 1 + index) % 7) + 1);
}

/** `Sat, Sun`, `Mon–Fri`, `Daily`. */
export function describeDays(days: readonly number[]): string {
  const runs: string[][] = [];
  for (const day of [...new Set(days)].sort()) {
    if (!days.includes(day - 1)) runs.push([]);
    runs.at(-1)?.push(shortDay(day).replace(/^./, (letter) => letter.toUpperCase()));
  }
  if (runs[0]?.length === 7) return "Daily";
  return runs.flatMap((run) => (run.length > 2 ? `${run[0]}–${run.at(-1)}` : run)).join(", ");
}
