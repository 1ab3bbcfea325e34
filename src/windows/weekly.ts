import { HOUR, MINUTE } from "../runtime/clock.ts";
import { describeDays } from "./days.ts";
import { ALWAYS, merge, type Span } from "./spans.ts";
import { DAY, instantOf, startOfDay, weekdayOf } from "./zone.ts";

/** A change window that recurs. One that ends at or before its start runs past midnight. */
export interface WeeklyWindow {
  /** The days on which it opens: 1 is Monday, 7 is Sunday. */
  days: number[];
  /** `HH:MM` */
  from: string;
  to: string;
  /** An IANA zone. */
  zone: string;
}

/** The window that is open, or else the next one. An end is null when none is in sight. */
export interface WindowState {
  open: boolean;
  opensAt: number | null;
  closesAt: number | null;
}

/** Over two weeks, because a clock change can swallow one week's window whole. */
const HORIZON_DAYS = 15;

const sinceMidnight = (time: string) => Number(time.slice(0, 2)) * HOUR + Number(time.slice(3)) * MINUTE;

function spansAround({ days, from, to, zone }: WeeklyWindow, nowMs: number): Span[] {
  const reach = HORIZON_DAYS + 3;
  return Array.from({ length: 2 * reach + 1 }, (_, index) => startOfDay(nowMs) + (index - reach) * DAY)
    .filter((date) => days.includes(weekdayOf(date)))
    .map((date) => ({
      from: instantOf(date + sinceMidnight(from), zone),
      to: instantOf(date + sinceMidnight(to) + (to <= from ? DAY : 0), zone),
    }))
    .filter((span) => span.from < span.to);
}

/** The window that is open, or else the next. Windows that touch count as one, and an end out of sight is infinite. */
export function weeklySpan(windows: readonly WeeklyWindow[], nowMs: number): Span | undefined {
  if (windows.length === 0) return ALWAYS;
  const span = merge(windows.flatMap((window) => spansAround(window, nowMs))).find(({ to }) => to > nowMs);
  if (!span) return undefined;
  return {
    from: span.from < nowMs - HORIZON_DAYS * DAY ? ALWAYS.from : span.from,
    to: span.to > Math.max(nowMs, span.from) + HORIZON_DAYS * DAY ? ALWAYS.to : span.to,
  };
}

export function stateOf(span: Span | undefined, nowMs: number): WindowState {
  if (!span) return { open: false, opensAt: null, closesAt: null };
  const finite = (ms: number) => (Number.isFinite(ms) ? ms : null);
  return { open: span.from <= nowMs, opensAt: finite(span.from), closesAt: finite(span.to) };
}

export const windowAt = (windows: readonly WeeklyWindow[], nowMs: number): WindowState =>
  stateOf(weeklySpan(windows, nowMs), nowMs);

/** `Sat, Sun 02:00–06:00 Europe/Berlin`, `Mon–Fri 22:00–02:00 (next day) UTC`. */
export const describeWindow = ({ days, from, to, zone }: WeeklyWindow): string =>
  `${describeDays(days)} ${from}–${to}${to <= from ? " (next day)" : ""} ${zone}`;
