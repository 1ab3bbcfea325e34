import type { ClusterConfig } from "../config/config.ts";
import { type Plan, planHash } from "../planning/plan.ts";
import { UpkeelError } from "../runtime/errors.ts";
import { counted } from "../runtime/words.ts";
import { addApproval, approvalsOf } from "../store/approvals.ts";
import { type Asking, legInHand } from "../store/course.ts";
import type { Queryable } from "../store/database.ts";
import { readPlan } from "../store/plans.ts";
import { hasEnded } from "../store/run-state.ts";
import type { Run } from "../store/runs.ts";
import { blockersToAccept, requireAccepted } from "./acceptance.ts";
import { isSame } from "./access.ts";
import { type Context, configOf } from "./context.ts";
import { askerInHand } from "./history.ts";
import { after, decline, grant, type Move, to } from "./life.ts";
import { isScheduled } from "./permit.ts";
import type { Acceptance } from "./runs.ts";
import { describeLapsed, lapsedAmong, without } from "./standing.ts";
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
  { leg, askedBy }: Pick<Asking, "leg" | "askedBy">,
): number {
  if (leg.serial === 0 || selfApprove || approvers.some((id) => id.startsWith("S"))) return approvals;
  const others = approvers.filter((id) => !isSame({ via: "slack", id }, askedBy));
  return Math.max(1, Math.min(approvals, others.length));
}

const approversIn = async (db: Queryable, runId: number, round: number): Promise<Person[]> =>
  (await approvalsOf(db, runId)).filter((approval) => approval.round === round).map(({ person }) => person);

/** Those who have approved the plan that is asked for, and may no longer. Call it before the row is held. */
export async function lapsedIn(context: Context, { id, cluster, course }: Run): Promise<Person[]> {
  const given = await approversIn(context.database, id, course.round);
  return lapsedAmong(context, [configOf(context, cluster)], given, course.asking?.askedBy);
}

/**
 * Records one person's approval of the plan that is asked for. `alone`: no other is needed, as with break-glass.
 * `lapsed` comes from `lapsedIn`.
 */
export async function approve(
  context: Context,
  tx: Queryable,
  run: Run,
  person: Person,
  {
    alone = person.via === "cli",
    acceptance,
    reason = "",
    lapsed = [],
  }: { alone?: boolean; acceptance?: Acceptance; reason?: string; lapsed?: readonly Person[] },
): Promise<Move> {
  const { id, cluster } = run;
  const { asking } = run.course;
  if (!asking) throw new UpkeelError("stale", `Run ${id} is not waiting for an approval.`);
  const given = without(await approversIn(tx, id, run.course.round), lapsed);
  // Approvals cannot be deleted, so those that still count move on to a round without the others.
  const round = run.course.round + (lapsed.length ? 1 : 0);
  const course = { ...run.course, round };
  if (given.some((other) => isSame(other, person))) {
    throw new UpkeelError("stale", "You have approved this already.", { fix: "It is waiting for another approver." });
  }
  const text = requireAccepted(await blockersToAccept(tx, { id, course }), acceptance).join("\n");
  const decisive = alone || given.length + 1 >= approvalsNeeded(configOf(context, cluster), asking);
  const { plan } = await readPlan(tx, id, asking.leg);
  const approval = { round, person, serial: asking.leg.serial, planHash: planHash(plan), decisive };
  for (const earlier of lapsed.length ? given : []) {
    await addApproval(tx, id, context.clock.now(), { ...approval, person: earlier, decisive: false });
  }
  await addApproval(tx, id, context.clock.now(), approval);
  const move = decisive
    ? grant({ ...course, now: person.now }, asking, context.outlookOf(run).window)
    : to("needs-approval", course);
  const said = text
    ? ({ text, reason: acceptance?.reason.trim(), overrode: "blockers" } as const)
    : { text: reason, reason };
  const told = [said.text, describeLapsed(lapsed)].filter(Boolean).join("\n");
  return after({ kind: "approved", by: person, ...said, text: told }, move);
}

const lastDecisive = async (db: Queryable, runId: number, serial: number) =>
  (await approvalsOf(db, runId)).findLast((each) => each.decisive && each.serial === serial);

/** Whether the last completed round of approval for this serial was for this very plan. */
export async function isApproved(db: Queryable, runId: number, serial: number, plan: Plan): Promise<boolean> {
  return (await lastDecisive(db, runId, serial))?.planHash === planHash(plan);
}

/**
 * Why the approvals of the plan in hand no longer suffice for it to start or resume, if they do not. Work that no
 * window holds up is not held up for this either.
 */
export async function shortfallOf(context: Context, run: Run): Promise<string | undefined> {
  const { database } = context;
  const { id, course } = run;
  if ((course.occasion !== "start" && course.occasion !== "resume") || !isScheduled({ ...course, staged: true })) {
    return undefined;
  }
  const leg = legInHand(course);
  const last = await lastDecisive(database, id, leg.serial);
  if (!last || last.person.via === "cli") return undefined;
  const cluster = configOf(context, run.cluster);
  const askedBy = await askerInHand(database, run);
  const given = await approversIn(database, id, last.round);
  // Undoing an unfinished run, short of a restore, takes only the approver who chose it.
  const isChosen = leg.purpose !== "restore" && leg.before && !hasEnded(leg.before);
  const needed = isChosen ? 1 : approvalsNeeded(cluster, { leg, askedBy });
  const lapsed = await lapsedAmong(context, [cluster], given, isChosen ? undefined : askedBy);
  const left = given.length - lapsed.length;
  if (left >= needed) return undefined;
  return `${describeLapsed(lapsed)} ${cluster.name} needs ${counted(needed, "approval")}, and the run has ${left}.`.trim();
}
