import type { Failure, Outcome } from "../inspect/cluster.ts";
import { DAY, formatDuration } from "../runtime/clock.ts";
import { type Asking, type Course, type Leg, legInHand, withLeg } from "../store/course.ts";
import type { NewEvent } from "../store/events.ts";
import type { RunState } from "../store/run-state.ts";
import type { Run } from "../store/runs.ts";
import { safeText } from "../store/safe.ts";
import { permits, windowFor } from "./permit.ts";
import type { WindowView } from "./view.ts";
import type { Outlook } from "./window-cache.ts";
import { describeFreeze } from "./wording.ts";

export const ANSWER_WITHIN_MS = DAY;

/** Where a run goes next. Every function here is pure. */
export interface Move {
  state: RunState;
  course: Course;
  events: NewEvent[];
  /** The run ends here and now, as opposed to going back to how it had ended before. */
  ends?: boolean;
}

type Ending = NonNullable<Course["ending"]>;

export const after = (event: NewEvent, move: Move): Move => ({ ...move, events: [event, ...move.events] });

export const to = (state: RunState, course: Course, ...events: NewEvent[]): Move => ({ state, course, events });

const UNLISTED =
  "The cluster is no longer in upkeel.yaml, so its windows and freezes are not known. Put it back under the same name and resume, or end the run from the command line.";

/** A freeze ends `now`, or the run would start at whatever hour the freeze happened to end. */
function wait(course: Course, { freeze, unlisted }: WindowView, ...otherwise: NewEvent[]): Move {
  const rest = { ...course, now: undefined };
  if (unlisted) return pauseToAsk(withoutShort(rest), { question: UNLISTED });
  if (!freeze) return to("waiting", rest, ...otherwise);
  const dropped = course.now ? "--now does not beat a freeze, so the run waits for a window as well. " : "";
  return to("waiting", rest, { kind: "frozen", text: `${dropped}It is held by ${describeFreeze(freeze)}` });
}

/** Sets the plan in hand going. A retry does not wait: outside the window it runs as far as the next safe point. */
export function proceed(course: Course, window: WindowView): Move {
  const { purpose } = legInHand(course);
  if (course.ending) return to("releasing", course);
  if (purpose === "upgrade" && !course.staged) return to("staging", course);
  const working = purpose === "upgrade" ? "running" : "rolling-back";
  if (permits(course, window)) return to(working, course);
  return course.occasion === "retry" ? to(working, { ...course, stop: "window" }) : wait(course, window);
}

export const pause = ({ state, course }: Run): Move =>
  state === "waiting" ? to("paused", course, { kind: "paused" }) : to(state, { ...course, stop: "pause" });

/** For a question that is not about time, so that Resume is not taken as leave to overrun. */
export const withoutShort = (course: Course): Course => withLeg(course, { ...legInHand(course), short: undefined });

export function pauseToAsk(course: Course, { question, stepId, unsoaked }: NonNullable<Leg["decision"]>): Move {
  const decision = { question: safeText(question), stepId, unsoaked };
  return to("paused", withLeg(course, { ...legInHand(course), decision }), { kind: "decision-needed", text: question });
}

/** The course once an approver has resumed it, which answers whatever it stopped to ask. */
export function sayYes(course: Course, outlook: Outlook): Course {
  const { decision, ...leg } = legInHand(course);
  const granted = decision?.stepId ? [...(leg.granted ?? []), decision.stepId] : leg.granted;
  const overruns = leg.overruns || (!!decision && !windowFor(course, outlook));
  const soakWaived = leg.soakWaived || !!decision?.unsoaked;
  return withLeg(course, { ...leg, granted, overruns, soakWaived, short: undefined });
}

/** What a run that has stopped will be reviewed for when it goes on. */
export function nextOccasion({ course, changedCluster }: Run): "start" | "resume" {
  const leg = legInHand(course);
  return (leg.serial === 0 ? changedCluster : leg.begun) ? "resume" : "start";
}

export function ask(course: Course, asking: Omit<Asking, "expiresAt">, now: number): Move {
  const expiresAt = now + ANSWER_WITHIN_MS;
  return to("needs-approval", { ...course, round: course.round + 1, asking: { ...asking, expiresAt } });
}

export function grant(course: Course, { leg }: Asking, window: WindowView): Move {
  const isNew = leg.serial > legInHand(course).serial;
  const occasion = isNew ? "start" : course.occasion;
  return proceed({ ...withLeg(course, leg), asking: undefined, occasion }, window);
}

export function end(state: Ending | "succeeded" | "rolled-back", course: Course, text?: string): Move {
  // A rejection or an expiry has had its event, when it happened.
  const events = state === "rejected" || state === "expired" ? [] : [{ kind: state, text }];
  return { state, course: { ...course, ending: undefined }, events, ends: true };
}

/** Ends the run, after releasing the cluster if it was ever touched. */
export const letGo = (course: Course, ending: Ending): Move =>
  course.upgrade.begun ? to("releasing", { ...course, ending }) : end(ending, course);

export function decline(course: Course, ending: Ending): Move {
  const rest = { ...course, asking: undefined };
  return course.asking?.otherwise ? to(course.asking.otherwise, rest) : letGo(rest, ending);
}

/** The course as it was before the rollback in hand, which has not begun, was approved. */
const withoutRollback = (course: Course): Course => ({
  ...course,
  later: course.later.slice(0, -1),
  occasion: legInHand(course).dueBefore,
});

export function cancel({ state, course }: Run): Move {
  if (course.asking) return decline(course, "cancelled");
  if (state === "staging") return to(state, { ...course, stop: "cancel" });
  const { before } = legInHand(course);
  return before ? to(before, withoutRollback(course)) : letGo(course, "cancelled");
}

/** Abandoning a release that failed ends the run regardless, or a cluster that is gone would be held for ever. */
export function abandon(course: Course): Move {
  if (!course.ending) return letGo(course, "abandoned");
  return end(
    "abandoned",
    course,
    "The cluster was not released, so the run's lock, cordons and files may still be there.",
  );
}

export function fail(course: Course, failure: Failure): Move {
  const event: NewEvent = { kind: "failed", text: `${failure.title}, on ${failure.target}`, failure };
  const rest = { ...course, stop: undefined };
  return course.stop === "cancel" ? after(event, letGo(rest, "cancelled")) : to("failed", rest, event);
}

/** Sends a run back for approval. If that is refused, a cluster that has been changed stays held. */
export function askAgain(run: Run, asking: Omit<Asking, "expiresAt" | "otherwise">, now: number): Move {
  const course = { ...run.course, stop: undefined };
  if (run.course.stop === "cancel") return letGo(course, "cancelled");
  const { before, begun } = asking.leg;
  const held = course.occasion === "retry" ? "failed" : "paused";
  const move =
    before && !begun
      ? ask(withoutRollback(course), { ...asking, otherwise: before }, now)
      : ask(course, { ...asking, otherwise: run.changedCluster ? held : undefined }, now);
  return after({ kind: "approval-needed", text: [asking.why, ...asking.loses].join("\n") }, move);
}

/** What follows when the cluster has carried out all that it was going to. `short`: what it had no time for. */
export function conclude(run: Run, outcome: Outcome, window: WindowView, short?: Leg["short"]): Move {
  if (outcome.result === "failed") return fail(run.course, outcome.failure);
  const { stop, ending } = run.course;
  const course = withLeg({ ...run.course, stop: undefined }, { ...legInHand(run.course), short });
  const finished = outcome.result === "finished";
  if (finished && run.state === "running") return end("succeeded", course);
  if (finished && run.state === "rolling-back") return end("rolled-back", course);
  if (finished && ending) return end(ending, course);
  if (stop === "cancel") return letGo(course, "cancelled");

  const next = { ...course, staged: course.staged || finished, occasion: nextOccasion(run) };
  if (outcome.result === "stopped" && outcome.asks) return pauseToAsk(next, outcome.asks);
  if (stop === "window") return wait(next, window, { kind: "window-closed" });
  if (!stop && short) {
    const text = `The stretch from "${short.what}" to the next safe point needs about ${formatDuration(short.needsMs)}.`;
    return wait(next, window, { kind: "no-time", text });
  }
  // A stop that nobody asked for also waits for a person, or the run would go round in circles.
  const move = stop || !finished ? to("paused", next, { kind: "paused" }) : proceed(next, window);
  return finished ? after({ kind: "staged" }, move) : move;
}
