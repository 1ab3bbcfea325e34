import { formatDuration } from "../runtime/clock.ts";
import { legInHand, withLeg } from "../store/course.ts";
import type { Run } from "../store/runs.ts";
import { expiry } from "./approval.ts";
import type { Context } from "./context.ts";
import { ANSWER_WITHIN_MS, type Move, pauseToAsk, proceed, to } from "./life.ts";
import { longestWindow, windowFor } from "./permit.ts";
import { utcTime } from "./wording.ts";

function whileAsking({ config, clock }: Context, run: Run): Move | undefined {
  const { state, course } = run;
  const { asking } = course;
  const nudgeAfterMs = config.clusters[run.cluster]?.nudgeAfterMs ?? Infinity;
  const isDue = asking && !asking.nudged && clock.now() >= asking.expiresAt - ANSWER_WITHIN_MS + nudgeAfterMs;
  const nudge = isDue ? to(state, { ...course, asking: { ...asking, nudged: true } }, { kind: "nudge" }) : undefined;
  return expiry(run, clock.now()) ?? nudge;
}

function whileWaiting(context: Context, run: Run): Move | undefined {
  const { state, course } = run;
  const leg = legInHand(course);
  const outlook = context.outlookOf(run);
  if (outlook.window.unlisted) return proceed(course, outlook.window);
  const window = windowFor(course, outlook);
  if (!window) {
    const question = [
      `The stretch from "${leg.short?.what}" to the next safe point needs about ${formatDuration(leg.short?.needsMs ?? 0)},`,
      `and the longest window in sight has ${formatDuration(longestWindow(outlook))}.`,
      "Resume lets the run begin long stretches in the first half of such a window, and finish them after it has closed.",
      "To avoid that, have a longer one-off window approved before you resume.",
    ];
    return pauseToAsk(course, { question: question.join(" ") });
  }
  if (window.open) return proceed(course, outlook.window);

  const { opensAt } = window;
  const remindBeforeMs = context.config.clusters[run.cluster]?.remindBeforeMs ?? 0;
  if (opensAt === null || opensAt === leg.remindedOf || opensAt - outlook.now > remindBeforeMs) return undefined;
  const text = `Its window opens at ${utcTime(opensAt)}.`;
  return to(state, withLeg(course, { ...leg, remindedOf: opensAt }), { kind: "reminder", text });
}

/** What the passing of time does to a run. Each move leaves a mark, so under the run's row it is made only once. */
export function dueMove(context: Context, run: Run): Move | undefined {
  if (run.state === "needs-approval") return whileAsking(context, run);
  return run.state === "waiting" ? whileWaiting(context, run) : undefined;
}
