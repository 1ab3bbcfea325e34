import { DateTime } from "luxon";
import { HOUR } from "../runtime/clock.ts";
import { describeDays } from "./days.ts";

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

/** The window that is open, or else the next one. A null end lies more than two weeks away, or does not exist. */
export interface WindowState {
  open: boolean;
  opensAt: number | null;
  closesAt: number | null;
}

interface Span {
  start: number;
  end: number;
}

/** Over two weeks, because a clock change can swallow one week's window whole. */
const HORIZON_DAYS = 15;

/** As in iCalendar: a skipped time moves forward by the length of the gap, and a repeated one means its first pass. */
function instant(date: DateTime, time: string, zone: string): number {
  const [hours, minutes] = time.split(":").map(Number);
  const { year, month, day, hour, minute } = date.plus({ hours, minutes });
  // Left to itself, Luxon picks between two passes by the offset in force when the code runs.
  const passes = DateTime.fromObject({ year, month, day, hour, minute }, { zone }).getPossibleOffsets();
  return Math.min(...passes.map((pass) => pass.toMillis()));
}

function spansAround({ days, from, to, zone }: WeeklyWindow, nowMs: number): Span[] {
  // Calendar dates are counted in UTC, where every day has 24 hours.
  const today = DateTime.fromMillis(nowMs, { zone: "utc" }).startOf("day");
  const reach = HORIZON_DAYS + 3;
  return Array.from({ length: 2 * reach + 1 }, (_, index) => today.plus({ days: index - reach }))
    .filter((date) => days.includes(date.weekday))
    .map((date) => ({
      start: instant(date, from, zone),
      end: instant(to <= from ? date.plus({ days: 1 }) : date, to, zone),
    }))
    .filter(({ start, end }) => start < end);
}

function merge(spans: Span[]): Span[] {
  const merged: Span[] = [];
  for (const span of spans.toSorted((a, b) => a.start - b.start)) {
    const last = merged.at(-1);
    if (last && span.start <= last.end) last.end = Math.max(last.end, span.end);
    else merged.push({ ...span });
  }
  return merged;
}

/** Windows that touch or overlap count as one. A window includes its first instant and not its last. */
export function windowAt(windows: readonly WeeklyWindow[], nowMs: number): WindowState {
  const span = merge(windows.flatMap((window) => spansAround(window, nowMs))).find(({ end }) => end > nowMs);
  if (!span) return { open: windows.length === 0, opensAt: null, closesAt: null };
  const ifInSight = (ms: number) => (Math.abs(ms - nowMs) <= HORIZON_DAYS * 24 * HOUR ? ms : null);
  return { open: span.start <= nowMs, opensAt: ifInSight(span.start), closesAt: ifInSight(span.end) };
}

/** `Sat, Sun 02:00–06:00 Europe/Berlin`, `Mon–Fri 22:00–02:00 (next day) UTC`. */
export const describeWindow = ({ days, from, to, zone }: WeeklyWindow): string =>
  `${describeDays(days)} ${from}–${to}${to <= from ? " (next day)" : ""} ${zone}`;
