import type { Step } from "../planning/plan.ts";
import { MINUTE } from "../runtime/clock.ts";
import { type Leg, legInHand } from "../store/course.ts";
import type { Run } from "../store/runs.ts";
import type { Context } from "./context.ts";
import { type Durations, windowNeeded } from "./estimate.ts";
import { isScheduled, timeLeft, timeWanted } from "./permit.ts";

export interface Fitting {
  fits(steps: readonly Step[]): boolean;
  /** The stretch that was turned down. */
  short(): Leg["short"];
}

/** Judges the stretches of one shift. `latest` is the run as it was last read; `since`, when the shift began. */
export function fitting(context: Context, latest: () => Run, past: Durations, since: number): Fitting {
  let short: Leg["short"];
  return {
    short: () => short,
    fits(steps) {
      const run = latest();
      const [first] = steps;
      if (!first || run.course.now || !isScheduled(run.course)) return true;
      const outlook = context.outlookOf(run);
      const left = outlook.window.open ? timeLeft(outlook.window, outlook.now) : 0;
      const needed = windowNeeded(steps, past);
      if (timeWanted(run.course, needed, outlook) <= left) return true;
      // It has waited for this window already, so what precedes it in every window has to be counted as well.
      const isAgain = legInHand(run.course).short?.stepId === first.id;
      const needsMs = isAgain ? needed + (outlook.now - since) + MINUTE : needed;
      short = { stepId: first.id, what: `${first.target}: ${first.title}`, needsMs };
      return false;
    },
  };
}
