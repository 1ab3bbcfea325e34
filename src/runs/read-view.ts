import type { Finding } from "../checks/finding.ts";
import { type Approval, approvalsOf } from "../store/approvals.ts";
import { legInHand } from "../store/course.ts";
import { eventsOf, failuresOf } from "../store/events.ts";
import { readPlan } from "../store/plans.ts";
import { hasEnded, WORKED_ON } from "../store/run-state.ts";
import { beginSnapshot, type Run, readRun } from "../store/runs.ts";
import { pastDurations, progressOf } from "../store/steps.ts";
import type { WindowState } from "../windows/weekly.ts";
import { blockersToAccept } from "./acceptance.ts";
import { isSame } from "./access.ts";
import { approvalsNeeded } from "./approval.ts";
import type { Reading } from "./context.ts";
import { executionOf } from "./history.ts";
import { offeredActions, tokenOf } from "./offers.ts";
import { ANY_TIME, forecast, outlineOf } from "./outline.ts";
import { isScheduled, windowFor } from "./permit.ts";
import { planView } from "./phases.ts";
import type { ApprovalView, RunSummary, RunView } from "./view.ts";
import type { Outlook } from "./window-cache.ts";

export function summaryOf(run: Run): RunSummary {
  const { id, cluster, channel, from, to, state, requester, reason, requestedAt } = run;
  const finishedAt = hasEnded(state) ? run.finishedAt : undefined;
  return { id, cluster, channel, from, to, state, requester, reason, requestedAt, finishedAt };
}

function approvalView({ config }: Reading, run: Run, all: Approval[], accepts: Finding[]): ApprovalView | undefined {
  const { asking, round } = run.course;
  if (!asking) return undefined;
  const { leg, askedBy, why, loses, expiresAt } = asking;
  const cluster = config.clusters[run.cluster];
  const [needed, approvers] = cluster ? [approvalsNeeded(cluster, asking), cluster.approvers] : [1, []];
  const given = all.filter((approval) => approval.round === round).map(({ person }) => person);
  return { purpose: leg.purpose, askedBy, why, loses, accepts, expiresAt, needed, approvers, given };
}

/** The window in which the rest of the run is to be done. An upgrade that is not yet staged will need one too. */
function workingWindow({ course, state }: Run, outlook: Outlook): WindowState | undefined {
  const isExempt = !isScheduled({ ...course, staged: true }) || (course.now && !outlook.window.freeze);
  if (isExempt) return ANY_TIME;
  return state === "waiting" ? windowFor(course, outlook) : outlook.window;
}

export const readView = (context: Reading, runId: number): Promise<RunView> =>
  context.database.transaction(async (tx) => {
    await beginSnapshot(tx);
    const run = await readRun(tx, runId);
    const { course, state } = run;
    // Approvers must see the revision that they are asked about.
    const inspection = await readPlan(tx, runId, course.asking?.leg.serial === 0 ? course.asking.leg : course.upgrade);
    const earlier = [];
    let inHand = { plan: inspection.plan, progress: await progressOf(tx, runId, 0) };
    for (const leg of course.later) {
      earlier.push(planView(inHand, false));
      inHand = await executionOf(tx, runId, leg);
    }
    const working = WORKED_ON.includes(state) && (state !== "releasing" || legInHand(course).purpose === "release");
    const current = planView(inHand, working);
    const approvals = await approvalsOf(tx, runId);
    const people = approvals.map(({ person }) => person);
    const failures = await failuresOf(tx, runId);
    const outlook = context.outlookOf(run);
    const { decision } = legInHand(course);
    return {
      ...outlineOf(inspection, outlook.window),
      ...summaryOf(run),
      ...(hasEnded(state)
        ? {}
        : forecast(inHand, await pastDurations(tx, run.cluster), workingWindow(run, outlook), outlook.now)),
      revision: run.revision,
      token: tokenOf(run),
      actions: offeredActions(run),
      approval: approvalView(context, run, approvals, await blockersToAccept(tx, run)),
      approvedBy: people.filter((person, index) => people.findIndex((other) => isSame(person, other)) === index),
      stopping: course.stop,
      decision: state === "paused" && decision ? { question: decision.question } : undefined,
      notify: context.config.clusters[run.cluster]?.notify ?? [],
      group: course.group,
      plans: [...earlier, current],
      current,
      // A rollback that failed and was then called off is not what Retry would go on with.
      failure: state === "failed" ? failures.findLast(({ serial }) => serial === legInHand(course).serial) : undefined,
      failures,
      events: await eventsOf(tx, runId),
    };
  });
