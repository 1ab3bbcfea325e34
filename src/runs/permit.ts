import { type Course, legInHand } from "../store/course.ts";
import type { WindowState } from "../windows/weekly.ts";
import type { WindowView } from "./view.ts";
import type { Outlook } from "./window-cache.ts";

/** Whether windows and freezes have a say in the plan in hand. */
export function isScheduled(course: Course): boolean {
  const { purpose, urgent, begun } = legInHand(course);
  if (course.ending) return false;
  if (purpose === "upgrade") return !!course.staged;
  // A restore that waited halfway would leave the API down until the next window.
  return !(urgent || (purpose === "restore" && begun));
}

/** Whether the plan in hand may be worked on now. Break-glass can ignore the windows, and never a freeze. */
export const permits = (course: Course, { open, freeze, unlisted }: WindowView): boolean =>
  !isScheduled(course) || (course.now ? !freeze && !unlisted : open);

export const timeLeft = ({ open, opensAt, closesAt }: WindowState, now: number): number =>
  (closesAt ?? Infinity) - (open ? now : (opensAt ?? Infinity));

export const longestWindow = ({ ahead, now }: Outlook): number =>
  Math.max(0, ...ahead().map((window) => timeLeft(window, now)));

/** Once an approver has let the run overrun, half of the longest window is enough for anything. */
export const timeWanted = (course: Course, needsMs: number, outlook: Outlook): number =>
  legInHand(course).overruns ? Math.min(needsMs, longestWindow(outlook) / 2) : needsMs;

/** The first window with time for the stretch that the run stopped before, or any window if it stopped before none. */
export function windowFor(course: Course, outlook: Outlook): WindowState | undefined {
  const { short } = legInHand(course);
  if (!short) return outlook.window;
  const wanted = timeWanted(course, short.needsMs, outlook);
  return outlook.ahead().find((window) => timeLeft(window, outlook.now) >= wanted);
}
