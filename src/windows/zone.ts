import { DateTime, Info } from "luxon";
import { HOUR, MINUTE } from "../runtime/clock.ts";

/** What a wall clock reads is kept as the instant at which a clock in UTC reads the same. There, each day is this long. */
export const DAY = 24 * HOUR;

export const startOfDay = (wall: number): number => Math.floor(wall / DAY) * DAY;

/** 1 is Monday, 7 is Sunday. */
export const weekdayOf = (wall: number): number => new Date(wall).getUTCDay() || 7;

const offsetAt = (ms: number, zone: string) => Info.normalizeZone(zone).offset(ms) * MINUTE;

export const wallAt = (ms: number, zone: string): number => ms + offsetAt(ms, zone);

const REMEMBERED_DAYS = 20_000;
const offsets = new Map<string, number>();

/** Remembered, because Intl is slow and every tick asks about the same days. */
function offsetOn(day: number, zone: string): number {
  const key = `${day / DAY} ${zone}`;
  const offset = offsets.get(key) ?? offsetAt(day, zone);
  if (offsets.size >= REMEMBERED_DAYS) offsets.clear();
  offsets.set(key, offset);
  return offset;
}

/**
 * The instants that a reading of the clock may stand for. There are two when a clock change repeats or skips it:
 * first by the offset before the change, then by the one after.
 */
export function instantsOf(wall: number, zone: string): [number] | [number, number] {
  const before = wall - offsetOn(startOfDay(wall) - DAY, zone);
  const after = wall - offsetOn(startOfDay(wall) + 2 * DAY, zone);
  if (before === after) return [before];
  const shows = (ms: number) => wallAt(ms, zone) === wall;
  if (shows(before) === shows(after)) return [before, after];
  return [shows(before) ? before : after];
}

/** As in iCalendar: a skipped time moves forward by the length of the gap, and a repeated one means its first pass. */
export const instantOf = (wall: number, zone: string): number => instantsOf(wall, zone)[0];

/** `2027-03-01 02:00 Europe/Berlin`, as it can be typed again. A repeated time gets its offset in place of the zone. */
export function describeInstant(ms: number, zone: string): string {
  const time = DateTime.fromMillis(ms, { zone });
  const repeated = instantsOf(wallAt(ms, zone), zone).length > 1;
  return `${time.toFormat("yyyy-MM-dd HH:mm")} ${repeated ? time.toFormat("'UTC'ZZ") : zone}`;
}
