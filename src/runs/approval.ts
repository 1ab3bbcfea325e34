import type { ClusterConfig } from "../config/config.ts";
import { type Plan, planHash } from "../planning/plan.ts";
import { UpkeelError } from "../runtime/errors.ts";
import { addApproval, approvalsOf } from "../store/approvals.ts";
import type { Asking } from "../store/course.ts";
import type { Queryable } from "../store/database.ts";
import { readPlan } from "../store/plans.ts";
import type { Run } from "../store/runs.ts";
import { blockersToAccept, requireAccepted } from "./acceptance.ts";
import { isSame } from "./access.ts";
import { type Context, configOf } from "./context.ts";
import { after, decline, grant, type Move, to } from "./life.ts";
import type { Acceptance } from "./runs.ts";
import type { Person } from "./view.ts";

export const NOT_APPROVED = "The plan is no longer the one that was approved.";

/** The move for a request that has gone unanswered for too long. */
export function expiry({ course }: Run, now: number): Move | undefined {
  if (!course.asking || now < course.asking.expiresAt) return undefined;
  return after({ kind: "expired" }, decline(course, "expired"));
}

/**
 * Only an approver can ask for a rollback, and cannot then approve it. Where that leaves too few, all the others
 * suffice, or a cluster could be upgraded and never restored.
 */
export function approvalsNeeded(
  { approvals, approvers, selfApprove }: ClusterConfig,
  { leg, askedBy }: Asking,
): number {
  if (leg.serial === 0 || selfApprove || approvers.some((id) => id.startsWith("S"))) return approvals;
  const others = approvers.filter((id) => !isSame({ via: "slack", id }, askedBy));
  return Math.max(1, Math.min(approvals, others.length));
}

/** Records one person's approval of the plan that is asked for. `alone`: no other is needed, as with break-glass. */
export async function approve(
  context: Context,
  tx: Queryable,
  run: Run,
  person: Person,
  {
    alone = person.via === "cli",
    acceptance,
    reason = "",
  }: { alone?: boolean; acceptance?: Acceptance; reason?: string },
): Promise<Move> {
  const { id, cluster, course } = run;
  const { asking, round } = course;
  if (!asking) throw new UpkeelError("stale", `Run ${id} is not waiting for an approval.`);
  const given = (await approvalsOf(tx, id)).filter((approval) => approval.round === round);
  if (given.some((approval) => isSame(approval.person, person))) {
    throw new UpkeelError("stale", "You have approved this already.", { fix: "It is waiting for another approver." });
  }
  const text = requireAccepted(await blockersToAccept(tx, { id, course }), acceptance).join("\n");
  const decisive = alone || given.length + 1 >= approvalsNeeded(configOf(context, cluster), asking);
  const { plan } = await readPlan(tx, id, asking.leg);
  const approval = { round, person, serial: asking.leg.serial, planHash: planHash(plan), decisive };
  await addApproval(tx, id, context.clock.now(), approval);
  const move = decisive
    ? grant({ ...course, now: person.now }, asking, context.outlookOf(run).window)
    : to("needs-approval", course);
  const said = text
    ? ({ text, reason: acceptance?.reason.trim(), overrode: "blockers" } as const)
    : { text: reason, reason };
  return after({ kind: "approved", by: person, ...said }, move);
}

/** Whether the last completed round of approval for this serial was for this very plan. */
export async function isApproved(db: Queryable, runId: number, serial: number, plan: Plan): Promise<boolean> {
  const last = (await approvalsOf(db, runId)).findLast((each) => each.decisive && each.serial === serial);
  return last?.planHash === planHash(plan);
}
