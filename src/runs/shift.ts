import type { Cluster, Failure, Outcome } from "../inspect/cluster.ts";
import { hasCode, isTransient, messageOf, UpkeelError } from "../runtime/errors.ts";
import { legInHand, withLeg } from "../store/course.ts";
import type { NewEvent } from "../store/events.ts";
import type { Run } from "../store/runs.ts";
import { pastDurations } from "../store/steps.ts";
import { isApproved, NOT_APPROVED, shortfallOf } from "./approval.ts";
import { type Context, configOf, withCluster } from "./context.ts";
import { fitting } from "./fitting.ts";
import { askerInHand, executionOf } from "./history.ts";
import type { Holding } from "./holding.ts";
import { failedSteps, unreportedFailure } from "./interrupted.ts";
import { askAgain, conclude, end, fail, to } from "./life.ts";
import { prepare } from "./prepare.ts";
import { describeFreeze, nameOf } from "./wording.ts";

/** The work done under one lease: at most one review, and one plan carried out. Each has an epoch of its own. */
export async function workShift(context: Context, holding: Holding): Promise<void> {
  const since = context.clock.now();
  const run = await holding.renew();
  const { ending } = run.course;
  if (ending && !context.config.clusters[run.cluster]) {
    const text = "The cluster is no longer in upkeel.yaml, so what the run left on it is still there.";
    return void (await holding.move(({ course }) => end(ending, course, text)));
  }
  let title = "inspect the cluster again";
  try {
    await withCluster(context.openCluster(configOf(context, run.cluster)), async (cluster) => {
      holding.abort.addEventListener("abort", () => cluster.close());
      const prepared = await prepare(context, holding, cluster, run);
      title = "carry out the plan";
      if (prepared.state === run.state) await carryOut(context, holding, cluster, since);
    });
  } catch (error) {
    if (holding.abort.aborted || hasCode(error, "database-away")) throw error;
    await holding.move(({ course }) => fail(course, failureOf(error, run, title)), true);
  }
}

function failureOf(error: unknown, run: Run, title: string): Failure {
  const { fix, output = "" } = error instanceof UpkeelError ? error.details : {};
  return {
    stepId: "",
    target: run.cluster,
    title,
    message: messageOf(error),
    evidence: output.split("\n").filter(Boolean).slice(-10),
    fix,
    retry: isTransient(error) ? "may-help" : "after-fix",
    state: "The run has stopped where it was, and still holds the cluster.",
    log: output,
  };
}

/** The audit has to show that a change was made out of hours or during a freeze, and on whose word. */
function startOf(context: Context, run: Run): NewEvent {
  const { window, beaten, now } = context.outlookOf(run);
  if (window.freeze) return { kind: "started", text: `During ${describeFreeze(window.freeze)}`, overrode: "freeze" };
  const windows = run.exceptions.flatMap(({ id, details, approvedBy, reason }) => {
    const isOpen = details.kind === "window" && details.start <= now && now < details.end;
    const approvers = approvedBy.map((person) => person.name ?? nameOf(person)).join(", ");
    return isOpen ? [`The window is request ${id}, approved by ${approvers}, for: ${reason}`] : [];
  });
  const freezes = beaten.map((freeze) => `In an emergency window, during ${describeFreeze(freeze)}`);
  return { kind: "started", text: [...freezes, ...windows].join("\n"), overrode: beaten.length ? "freeze" : undefined };
}

async function carryOut(context: Context, holding: Holding, cluster: Cluster, since: number): Promise<void> {
  const { database, clock, log } = context;
  // The window may have closed, or a person pressed Pause, while the cluster was being inspected.
  const run = await holding.renew();
  const { stop, occasion } = run.course;
  const leg = legInHand(run.course);
  const { fits, short } = fitting(
    context,
    () => holding.latest ?? run,
    await pastDurations(database, run.cluster),
    since,
  );
  const finish = async (outcome: Outcome) => {
    const unfit = outcome.result === "stopped" && outcome.noTime ? short() : undefined;
    await holding.move((now) => conclude(now, outcome, context.outlookOf(now).window, unfit), true);
  };

  const isAtSafePoint = !leg.begun || occasion === "start" || occasion === "resume";
  if (stop && isAtSafePoint) return finish({ result: "stopped" });
  const execution = await executionOf(database, run.id, leg);
  const isCovered = leg.purpose === "release" || (await isApproved(database, run.id, leg.serial, execution.plan));
  const why = isCovered ? await shortfallOf(context, run) : NOT_APPROVED;
  if (why) {
    const loses = leg.loses ?? [];
    const asking = { leg, why, askedBy: await askerInHand(database, run), loses };
    return void (await holding.move((now) => askAgain(now, asking, clock.now())));
  }
  const work = {
    ...execution,
    key: run.key,
    epoch: holding.lease.epoch,
    journal: holding.journal(leg.serial, execution.plan),
    stagingOnly: run.state === "staging",
    fits,
    granted: leg.granted ?? [],
    stop: holding.stop,
    abort: holding.abort,
    log: log.child({ run: run.id, cluster: run.cluster }),
  };
  const unreported = unreportedFailure(run.course, execution);
  if (unreported) {
    if (unreported.rest) await cluster.carryOut({ ...work, plan: unreported.rest, stop: AbortSignal.abort() });
    return finish({ result: "failed", failure: unreported.failure });
  }

  await holding.move(({ state, course }) => {
    const forgiven = failedSteps(execution).map(({ mark }) => mark);
    const begun = withLeg({ ...course, occasion: undefined, forgiven }, { ...leg, begun: true });
    const starts = occasion && !stop && (state === "running" || state === "rolling-back");
    return starts ? to(state, begun, startOf(context, run)) : to(state, begun);
  });
  await finish(await cluster.carryOut(work));
}
