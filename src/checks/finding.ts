import { z } from "zod";
import { listed } from "../runtime/words.ts";

export const findingSchema = z.object({
  id: z.string(),
  severity: z.enum(["blocker", "warning", "note"]),
  summary: z.string(),
  fix: z.string(),
  /**
   * Set on a blocker that is a matter of judgement, which an approver may accept with a reason: one key for each object
   * that it is about. A blocker without it would break a promise, and cannot be accepted.
   */
  acceptable: z.array(z.string()).optional(),
});

export type Finding = z.infer<typeof findingSchema>;

export const blockersOf = (findings: readonly Finding[]): Finding[] =>
  findings.filter(({ severity }) => severity === "blocker");

const SEVERITIES = findingSchema.shape.severity.options;

export const bySeverity = (findings: readonly Finding[]): Finding[] =>
  findings.toSorted((a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity));

/** An object that a finding is about. `name` stays the same from one inspection to the next; `text` need not. */
export type Concerned = string | { name: string; text: string };

/** One finding about all these objects, or none if there are none. `judgement` is a blocker that can be accepted. */
export function finding(
  id: string,
  severity: Finding["severity"] | "judgement",
  objects: readonly Concerned[],
  words: (names: string) => Pick<Finding, "summary" | "fix">,
): Finding[] {
  if (!objects.length) return [];
  const all = objects.map((one) => (typeof one === "string" ? { name: one, text: one } : one));
  const said = words(listed(all.map(({ text }) => text)));
  if (severity !== "judgement") return [{ id, severity, ...said }];
  return [{ id, severity: "blocker", ...said, acceptable: all.map(({ name }) => `${id} ${name}`) }];
}
