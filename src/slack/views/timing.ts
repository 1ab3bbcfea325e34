import type { FreezeView } from "../../runs/ticket-view.ts";
import type { Outline, RunView, Timing, WindowView } from "../../runs/view.ts";
import { formatDuration, HOUR } from "../../runtime/clock.ts";
import type { WindowState } from "../../windows/weekly.ts";
import { type Absent, type Markup, md, upTo, when } from "../text.ts";
import { NO_BREAK, who } from "./words.ts";

/** A short span is given by its length, since its end may fall on another day for some readers. */
export const spanText = (start: number, end: number): Markup =>
  end - start <= 24 * HOUR
    ? md`${when(start, "weekday")}, ${`for ${formatDuration(end - start)}`.replaceAll(" ", NO_BREAK)}`
    : md`${when(start)} to ${when(end)}`;

export function windowText({ open, opensAt, closesAt }: WindowState): Markup {
  if (open) return closesAt ? md`the window is open until ${when(closesAt)}` : md`any time`;
  if (!opensAt) return md`no window is in sight`;
  return md`the next window is ${closesAt ? spanText(opensAt, closesAt) : md`from ${when(opensAt)}`}`;
}

/** For a list of clusters. Nothing for one that is always open. */
export function windowWords({ open, opensAt, closesAt, freeze }: WindowView): Markup | Absent {
  if (open) return closesAt ? md`window open until ${when(closesAt)}` : undefined;
  const next = opensAt ? md`next window ${when(opensAt)}` : md`no window in sight`;
  return freeze ? md`🧊 frozen · ${next}` : next;
}

const origin = ({ by }: FreezeView) => (by ? md`by ${who(by)}` : md`in upkeel.yaml`);

/** For the freeze that is in force. */
export const freezeLine = ({ end, reason }: FreezeView): Markup =>
  md`🧊 *Frozen* until ${when(end)}: ${upTo(200, reason)}`;

export const freezeEntry = (freeze: FreezeView): Markup =>
  md`🧊 *${upTo(200, freeze.reason)}*, set ${origin(freeze)}\n${spanText(freeze.start, freeze.end)}`;

function fitLine({ startsAt, closesAt, fits }: Timing, estimateMs = 0): Markup | Absent {
  if (!closesAt || !startsAt) return undefined;
  const length = startsAt === "now" ? Number.POSITIVE_INFINITY : closesAt - startsAt;
  const window =
    length <= 24 * HOUR ? md`the window of ${formatDuration(length)}` : md`the window, which closes ${when(closesAt)}`;
  if (fits) return md`*Fits* ${window}`;
  const count = Math.ceil(estimateMs / length);
  const many = count > 2 ? ` That takes about ${count} such windows.` : "";
  return md`⚠️ *Does not fit* ${window}. It will pause safely and go on in the next.${many}`;
}

const startText = ({ startsAt }: Timing, now: string) =>
  startsAt === "now" ? md`${now}` : startsAt ? when(startsAt, "weekday") : md`no window is in sight`;

/** For a plan that is yet to be approved. One that `follows` others starts when they are done, and no sooner than this. */
export function timingLines({ window, estimateMs, timing }: Outline, follows = false): (Markup | Absent)[] {
  const source = timing?.fromHistory ? "going by this cluster's past runs" : "a guess until this cluster has had a run";
  return [
    window.freeze && freezeLine(window.freeze),
    timing &&
      md`*${follows ? "Earliest start" : "Starts"}:* ${startText(timing, follows ? "after the ring before" : "as soon as it is approved")}`,
    estimateMs && md`*Takes:* about ${formatDuration(estimateMs)}, ${source}`,
    timing && fitLine(timing, estimateMs),
  ];
}

export function timingLinesUnderWay(
  { state, window, estimateMs, timing }: RunView,
  began: boolean,
): (Markup | Absent)[] {
  if (state === "failed") return [];
  const isAhead = state === "staging" || state === "waiting";
  const start = timing && isAhead && startText(timing, state === "staging" ? "once it is staged" : "now");
  return [
    window.freeze && freezeLine(window.freeze),
    start && md`*${began ? "Goes on" : "Starts"}:* ${start}`,
    estimateMs && md`*${began ? "Left" : "Takes"}:* about ${formatDuration(estimateMs)}`,
    timing && fitLine(timing, estimateMs),
  ];
}
