import { z } from "zod";

export const findingSchema = z.object({
  id: z.string(),
  severity: z.enum(["blocker", "warning", "note"]),
  summary: z.string(),
  fix: z.string(),
});

export type Finding = z.infer<typeof findingSchema>;

export const blockersOf = (findings: readonly Finding[]): Finding[] =>
  findings.filter(({ severity }) => severity === "blocker");

/** `a, b, c and 4 more` */
export function listed(names: readonly string[], most = 5): string {
  const shown = names.slice(0, most).join(", ");
  return names.length > most ? `${shown} and ${names.length - most} more` : shown;
}
