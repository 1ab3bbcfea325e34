import { messageOf } from "../runtime/errors.ts";
import { redact } from "../runtime/redact.ts";
import type { Finding } from "./finding.ts";

/** Reads, and changes nothing. One that does not apply finds nothing; one that cannot tell throws. */
export interface Check<Subject> {
  /** Reads after "Could not check". */
  about: string;
  /** For the docs: by id, when each finding is made. */
  finds: Record<string, string>;
  run(subject: Subject): Finding[] | Promise<Finding[]>;
}

export const notChecked = (about: string, why: string): Finding => ({
  id: "check-not-run",
  severity: "warning",
  summary: `Could not check ${about}: ${redact(why)}`,
  fix: "Check this by hand, or mend the cause and ask again.",
});

/** Side by side. A check that could not run says so, and never counts as passed. */
export async function runChecks<Subject>(checks: readonly Check<Subject>[], subject: Subject): Promise<Finding[]> {
  const results = checks.map(async (check) => {
    try {
      return await check.run(subject);
    } catch (error) {
      return [notChecked(check.about, messageOf(error))];
    }
  });
  return (await Promise.all(results)).flat();
}
