import { findCluster } from "../config/find-cluster.ts";
import { stepsOf } from "../planning/plan.ts";
import { isDone } from "../planning/progress.ts";
import type { Rollback } from "../planning/rollback.ts";
import { UpkeelError } from "../runtime/errors.ts";
import { type Leg, legInHand } from "../store/course.ts";
import { addPlan } from "../store/plans.ts";
import { hasEnded } from "../store/run-state.ts";
import { lastChangeOf, lockRun, markChanged, type Run } from "../store/runs.ts";
import { safeText } from "../store/safe.ts";
import { saveStep } from "../store/steps.ts";
import { personOf, reasonIn, requireBreakGlass } from "./access.ts";
import { announce, applyMove, moveRun } from "./apply.ts";
import { approve } from "./approval.ts";
import { type Context, configOf, withCluster } from "./context.ts";
import { admit } from "./decisions.ts";
import { historyOf } from "./history.ts";
import { after, ask, to } from "./life.ts";
import { requireFree, requireOffered } from "./offers.ts";
import { covers, receiptFor } from "./receipt.ts";
import { createRun } from "./request.ts";
import type { Actor, Click, RollbackChoice, RouteView } from "./runs.ts";

/** A run's approval covers undoing what it has not finished, short of a restore. */
const needsApproval = (run: Run, route: Rollback["route"]): boolean => route === "restore" || hasEnded(run.state);

export async function admitRollback(context: Context, click: Click): Promise<Run> {
  const run = await admit(context, "roll-back", click);
  if (hasEnded(run.state)) await requireFree(context.database, run.cluster);
  return run;
}

async function findRoutes(context: Context, run: Run, confirmedOff: readonly string[]): Promise<Rollback[]> {
  const history = await historyOf(context.database, run);
  const cluster = context.openCluster(configOf(context, run.cluster));
  return withCluster(cluster, () => cluster.rollbacks(run.key, history, confirmedOff));
}

export function takeRoute(routes: readonly Rollback[], wanted: string) {
  const found = routes.find(({ route }) => route === wanted);
  if (found && "plan" in found) return found;
  const open = routes.filter((route) => "plan" in route).map(({ route }) => route);
  throw new UpkeelError("route-refused", found?.refused ?? `The route ${wanted} does not apply to this run.`, {
    fix: open.length ? `Routes that can be taken: ${open.join(", ")}.` : undefined,
  });
}

/** An approver has to see which nodes were taken to be off, as much as the person who ticked them. */
export const whatItDoes = ({ summary }: Rollback, confirmedOff: readonly string[]): string =>
  confirmedOff.length ? `${summary} Confirmed off: ${confirmedOff.join(", ")}.` : summary;

export async function routes(context: Context, click: Click, confirmedOff: readonly string[]): Promise<RouteView[]> {
  const run = await admitRollback(context, click);
  return (await findRoutes(context, run, confirmedOff)).map((found) => ({
    route: found.route,
    summary: found.summary,
    loses: found.loses,
    unreachable: found.unreachable,
    refused: "refused" in found ? found.refused : undefined,
    receipt: receiptFor(found, context.clock.now()),
    needsApproval: click.actor.via === "slack" && needsApproval(run, found.route),
  }));
}

export async function rollBack(context: Context, click: Click, choice: RollbackChoice): Promise<void> {
  const reason = reasonIn(click.reason);
  const seen = await admitRollback(context, click);
  if (choice.route === "restore" && choice.typedName?.trim().toLowerCase() !== seen.cluster.toLowerCase()) {
    throw new UpkeelError(
      "name-mismatch",
      `A restore loses data, so it wants the cluster's name typed: ${seen.cluster}`,
    );
  }
  const confirmedOff = [...(choice.confirmedOff ?? [])];
  const found = takeRoute(await findRoutes(context, seen, confirmedOff), choice.route);
  const { route, plan, loses } = found;
  const now = context.clock.now();
  if (!covers(choice.receipt, found, now)) {
    throw new UpkeelError(
      "losses-changed",
      `What the ${route} loses has changed since it was shown, so nothing was started.`,
      {
        fix: "Look at the routes again.",
      },
    );
  }
  const by = await personOf(context, click.actor);
  const summary = whatItDoes(found, confirmedOff);

  await moveRun(context, seen.id, async (run, tx) => {
    await requireOffered(tx, run, "roll-back", click.token);
    // A waiting run keeps its token when its window opens and closes again, and the plan was made from its progress.
    if (run.revision !== seen.revision) throw new UpkeelError("stale", `Run ${run.id} has moved on. Choose again.`);
    const inHand = legInHand(run.course);
    const before = run.state === "waiting" ? "paused" : run.state;
    const urgent = run.state === "failed" || (inHand.urgent && !hasEnded(run.state));
    const stored = await addPlan(tx, run.id, inHand.serial + 1, { plan, findings: [] });
    const leg: Leg = {
      ...stored,
      before,
      dueBefore: run.course.occasion,
      urgent,
      confirmedOff,
      receipt: receiptFor(found, now),
      loses: loses.map(safeText),
    };
    const asking = ask(run.course, { leg, askedBy: by, why: summary, loses, otherwise: before }, now);
    const asked = { kind: "rollback-asked", by, text: [summary, ...loses].join("\n"), reason } as const;
    if (by.via === "slack" && needsApproval(run, route)) {
      return after(asked, after({ kind: "approval-needed", text: summary }, asking));
    }
    // Choosing the route is the approval, and one event says so.
    return { ...(await approve(context, tx, { ...run, course: asking.course }, by, { alone: true })), events: [asked] };
  });
}

/** The id of a run that stands for the last upgrade on the nodes. It has ended, so it holds nothing. */
export async function recover(context: Context, typed: string, actor: Actor): Promise<number> {
  const { database, clock } = context;
  const config = findCluster(context.config, typed);
  requireBreakGlass(config, actor);
  const { key, upgrade } = await withCluster(context.openCluster(config), (cluster) => cluster.recover());
  const known = await lastChangeOf(database, config.name);
  if (known?.key === key && known.state !== "rolled-back") return known.id;

  const by = await personOf(context, actor);
  const { plan, progress } = upgrade;
  const run = await database.transaction(async (tx) => {
    const origin = { key, requester: by, reason: by.reason ?? "", requestedAt: clock.now() };
    const { id, course, cluster } = await createRun(tx, config, { plan, findings: [] }, origin);
    for (const step of stepsOf(plan)) {
      const record = progress.get(step.id);
      if (record) await saveStep(tx, { runId: id, serial: 0 }, step, record);
    }
    await markChanged(tx, { id, cluster });
    const state = stepsOf(plan).every((step) => isDone(progress, step)) ? "succeeded" : "abandoned";
    const move = to(state, { ...course, upgrade: { ...course.upgrade, begun: true } }, { kind: "recovered", by });
    return applyMove(context, tx, await lockRun(tx, id), { ...move, ends: true });
  });
  announce(context, run);
  return run.id;
}
