import type { Cluster } from "../inspect/cluster.ts";
import type { Plan } from "../planning/plan.ts";
import { UpkeelError } from "../runtime/errors.ts";
import { listed } from "../runtime/words.ts";
import { type Course, legInHand, withLeg } from "../store/course.ts";
import type { NewEvent } from "../store/events.ts";
import { addPlan } from "../store/plans.ts";
import type { Run } from "../store/runs.ts";
import { isApproved, NOT_APPROVED } from "./approval.ts";
import { type Context, configOf } from "./context.ts";
import { executionOf, historyOf } from "./history.ts";
import type { Holding } from "./holding.ts";
import { askAgain, type Move, pauseToAsk, to, withoutShort } from "./life.ts";
import { type Hold, promotionHold } from "./promotion.ts";
import { recheck } from "./recheck.ts";

/** Makes or checks the plan in hand. The run leaves its state if that plan may not go ahead. */
export async function prepare(context: Context, holding: Holding, cluster: Cluster, run: Run): Promise<Run> {
  const { database } = context;
  const leg = legInHand(run.course);
  const { occasion } = run.course;
  if (run.state === "releasing") {
    if (leg.purpose === "release") return run;
    const plan = cluster.release(await historyOf(database, run));
    return holding.move(async ({ course }, tx) =>
      to("releasing", withLeg(course, await addPlan(tx, run.id, leg.serial + 1, { plan, findings: [] }))),
    );
  }
  if (leg.purpose !== "upgrade") return recheck(context, holding, cluster, run);
  if (!occasion) return run;
  // The version may have been rolled back where it soaked while this run waited.
  if (!run.changedCluster) {
    const hold = await soakHold(context, run);
    if (hold) throw new UpkeelError("not-soaked", hold.finding.summary, { fix: hold.finding.fix });
  } else if (occasion === "resume" && !leg.soakWaived && !run.course.stop) {
    const hold = await soakHold(context, run);
    if (hold) return holding.move(({ course }) => askUnsoaked(course, hold));
  }
  return review(context, holding, cluster, run, occasion);
}

const soakHold = (context: Context, { cluster, to: version }: Run): Promise<Hold | undefined> =>
  promotionHold(context.database, configOf(context, cluster), version, context.clock.now());

/** It asks and does not fail, since a half-upgraded cluster must be able to finish. */
function askUnsoaked(course: Course, { finding: { summary } }: Hold): Move {
  const question = `${summary} Resume finishes the upgrade all the same, and is recorded as an override.`;
  return pauseToAsk(withoutShort({ ...course, stop: undefined }), { question, unsoaked: summary });
}

async function review(
  context: Context,
  holding: Holding,
  cluster: Cluster,
  { id, course }: Run,
  occasion: "start" | "resume" | "retry",
): Promise<Run> {
  const before = await executionOf(context.database, id, course.upgrade);
  const { approveAgain, ...reviewed } = await cluster.review(before, occasion);
  return holding.move(async (run, tx) => {
    const leg = { ...course.upgrade, ...(await addPlan(tx, id, 0, reviewed)) };
    const { plan } = await executionOf(tx, id, leg);
    const why = approveAgain ?? ((await isApproved(tx, id, 0, plan)) ? undefined : NOT_APPROVED);
    if (why !== undefined) return askAgain(run, { leg, why, askedBy: run.requester, loses: [] }, context.clock.now());
    return to(run.state, withLeg(run.course, leg), ...workerChanges(before.plan, plan));
  });
}

function workerChanges({ workers: before }: Plan, { workers: now }: Plan): NewEvent[] {
  const sentence = (verb: string, these: string[], butNot: Set<string>) => {
    const names = these.filter((name) => !butNot.has(name));
    return names.length ? [`Workers that ${verb}: ${listed(names)}.`] : [];
  };
  const text = [...sentence("came", now, new Set(before)), ...sentence("went", before, new Set(now))].join(" ");
  return text ? [{ kind: "replanned", text }] : [];
}
