import type { Cluster } from "../inspect/cluster.ts";
import { stepsOf } from "../planning/plan.ts";
import { MINUTE } from "../runtime/clock.ts";
import { legInHand, withLeg } from "../store/course.ts";
import { addPlan } from "../store/plans.ts";
import type { Run } from "../store/runs.ts";
import { safeText } from "../store/safe.ts";
import type { Context } from "./context.ts";
import { askerInHand, historyOf } from "./history.ts";
import type { Holding } from "./holding.ts";
import { askAgain, to } from "./life.ts";
import { ageOf, covers, receiptFor } from "./receipt.ts";
import { takeRoute, whatItDoes } from "./rollback.ts";

/** A plan this young is not made again: with nodes down, that would hold the rollback up for about as long. */
const FRESH_FOR = MINUTE;

/**
 * Plans a rollback again before it starts, since it may have waited days for its approval, its window, a retry or
 * a worker. If it would now lose more than was accepted, it goes back for approval.
 */
export async function recheck(context: Context, holding: Holding, cluster: Cluster, run: Run): Promise<Run> {
  const { database, clock } = context;
  const leg = legInHand(run.course);
  const { purpose, begun, receipt = "", confirmedOff = [] } = leg;
  if (ageOf(receipt, clock.now()) < FRESH_FOR) return run;
  const history = await historyOf(database, run);
  const isPastSafePoint = history
    .slice(-1)
    .some(({ plan, progress }) => stepsOf(plan).some(({ id, committed }) => committed && progress.has(id)));
  // A restore that has only made its checks has lost nothing yet, and would lose more with every write.
  if (begun && (purpose !== "restore" || isPastSafePoint)) return run;

  const route = takeRoute(await cluster.rollbacks(run.key, history.slice(0, -1), confirmedOff), purpose);
  return holding.move(async (now, tx) => {
    const fresh = { ...leg, ...(await addPlan(tx, run.id, leg.serial, { plan: route.plan, findings: [] })) };
    if (covers(receipt, route, clock.now())) return to(now.state, withLeg(now.course, fresh));
    const asking = {
      leg: { ...fresh, receipt: receiptFor(route, clock.now()), loses: route.loses.map(safeText) },
      askedBy: await askerInHand(tx, run),
      why: `What it loses has changed since it was approved. ${whatItDoes(route, confirmedOff)}`,
      loses: route.loses,
    };
    return askAgain(now, asking, clock.now());
  });
}
