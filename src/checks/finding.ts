import { z } from "zod";
import { listed } from "../runtime/words.ts";

export const findingSchema = z.object({
  id: z.string(),
  severity: z.enum(["blocker", "warning", "note"]),
  summary: z.string(),
  fix: z.string(),
});

export type Finding = z.infer<typeof findingSchema>;

export const blockersOf = (findings: readonly Finding[]): Finding[] =>
  findings.filter(({ severity }) => severity === "blocker");

/** One finding about all these subjects, or none if there are none. */
export function finding(
  id: string,
  severity: Finding["severity"],
  subjects: readonly string[],
  words: (names: string) => Pick<Finding, "summary" | "fix">,
): Finding[] {
  return subjects.length ? [{ id, severity, ...words(listed(subjects)) }] : [];
}
