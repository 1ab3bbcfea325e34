import { blockersOf, type Finding } from "../checks/finding.ts";
import { UpkeelError } from "../runtime/errors.ts";
import { listed } from "../runtime/words.ts";
import type { Queryable } from "../store/database.ts";
import { readPlan } from "../store/plans.ts";
import type { Run } from "../store/runs.ts";
import { checkLength } from "./access.ts";
import type { Acceptance } from "./runs.ts";

/** The blockers that would break a promise. Nobody can accept them. */
export const hardBlockers = (findings: readonly Finding[]): Finding[] =>
  blockersOf(findings).filter(({ acceptable }) => !acceptable);

/** The blockers that are a matter of judgement, less those whose every key is `accepted` already. */
export const softBlockers = (findings: readonly Finding[], accepted: readonly string[] = []): Finding[] => {
  const known = new Set(accepted);
  return blockersOf(findings).filter(({ acceptable }) => acceptable?.some((key) => !known.has(key)));
};

export const idsOf = (findings: readonly Finding[]): string[] => [...new Set(findings.map(({ id }) => id))];

/** What an approval of the plan that is asked for would accept, and no earlier one has. */
export async function blockersToAccept(db: Queryable, { id, course }: Pick<Run, "id" | "course">): Promise<Finding[]> {
  const { asking, upgrade } = course;
  if (asking?.leg.serial !== 0) return [];
  const { findings } = await readPlan(db, id, asking.leg);
  const isRevised = asking.leg.revision !== upgrade.revision;
  return softBlockers(findings, isRevised ? (await readPlan(db, id, upgrade)).plan.accepts : []);
}

/** Refuses unless each blocker is named and a reason is given. Returns the audit's lines, which are none with no blocker. */
export function requireAccepted(blockers: readonly Finding[], acceptance: Acceptance | undefined): string[] {
  if (!blockers.length) return [];
  const ids = idsOf(blockers);
  const unnamed = ids.filter((id) => !acceptance?.ids.includes(id));
  if (!acceptance || unnamed.length) {
    throw new UpkeelError("not-accepted", `Nothing was approved, because it would accept ${listed(unnamed)}.`, {
      fix: `Mend what blocks the plan, or accept it by name: --accept ${ids.join(",")}`,
    });
  }
  const reason = acceptance.reason.replace(/\s+/g, " ").trim();
  if (!reason) throw new UpkeelError("no-reason", "Accepting a blocker takes a reason, so nothing was approved.");
  checkLength("reason", reason);
  return [`Accepted ${ids.join(", ")}, because: ${reason}`, ...blockers.map(({ summary }) => summary)];
}
