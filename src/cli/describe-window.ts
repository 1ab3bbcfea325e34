import type { FreezeView } from "../runs/ticket-view.ts";
import type { WindowView } from "../runs/view.ts";
import { nameOf, utcTime } from "../runs/wording.ts";

export function describeWindow({ open, opensAt, closesAt, freeze }: WindowView): string {
  if (open) return closesAt ? `open until ${utcTime(closesAt)}` : "always open";
  if (freeze) return opensAt ? `frozen, opens ${utcTime(opensAt)}` : "frozen";
  return opensAt ? `opens ${utcTime(opensAt)}` : "closed";
}

export const freezeInFull = ({ start, end, reason, by }: FreezeView): string =>
  `${utcTime(start)} to ${utcTime(end)}, by ${by ? nameOf(by) : "upkeel.yaml"}: ${reason}`;

/** A run may also wait in an open window, when its next step would not end in time. */
export function describeWait(window: WindowView): string {
  if (window.freeze) return `Held by the freeze from ${freezeInFull(window.freeze)}`;
  return window.open
    ? "Waiting for a window with enough time."
    : `Waiting for the window, which ${describeWindow(window)}.`;
}
