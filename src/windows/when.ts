import { DateTime } from "luxon";
import { UpkeelError } from "../runtime/errors.ts";
import { type DayPhrase, type Phrase, type Read, readLength, readPhrase, readZone } from "./phrase.ts";
import type { Span } from "./spans.ts";
import { DAY, describeInstant, instantOf, instantsOf, startOfDay, wallAt, weekdayOf } from "./zone.ts";

export interface Setting {
  now: number;
  /** Those that a time with no zone may be meant in: the typist's and the cluster's. */
  zones: readonly string[];
}

const STARTS = "Write it as now, in 2h, sat 02:00, tomorrow 2am or 2027-03-01 02:00 Europe/Berlin.";
const ENDS = "Write it as 90m, 4h, 3d, until monday or until 2027-03-01 06:00 Europe/Berlin.";

function unread(text: string, wanted: string, fix: string): UpkeelError {
  const [word] = text.slice(0, 40).split(" ");
  return new UpkeelError("when.unread", word ? `"${word}" is not ${wanted}.` : `This needs ${wanted}.`, { fix });
}

/** The dates that a day may mean. With no day, the time means its next coming. */
function datesOf(day: DayPhrase | undefined, time: number | undefined, wallNow: number): number[] {
  const today = startOfDay(wallNow);
  const passed = (date: number) => date + (time ?? DAY) < wallNow;
  if (!day) return [passed(today) ? today + DAY : today];
  if ("ahead" in day) return [today + day.ahead * DAY];
  if ("weekday" in day) {
    const date = today + ((day.weekday - weekdayOf(today) + 7) % 7) * DAY;
    if (passed(date) || (day.next && date === today)) return [date + 7 * DAY];
    return day.next || (date === today && time === undefined) ? [date, date + 7 * DAY] : [date];
  }
  const thisYear = new Date(today).getUTCFullYear();
  const dates = (day.year ? [day.year] : [thisYear, thisYear + 1])
    .map((year) => DateTime.utc(year, day.month, day.day).toMillis())
    .filter((date) => (day.year ? true : date >= today));
  return dates.slice(0, 1);
}

/** Every instant that the phrase may mean, with the way to type just that one. A day with no time lasts to its end. */
function readingsOf({ days, times, weekday }: Phrase, now: number, zone: string): [number, string][] {
  const orNone = <T>(parts: T[]) => (parts.length > 0 ? parts : [undefined]);
  const instants = (date: number, time: number | undefined) =>
    time === undefined ? [instantOf(date + DAY, zone)] : instantsOf(date + time, zone);
  return orNone(days)
    .flatMap((day) =>
      orNone(times).flatMap((time) =>
        datesOf(day, time, wallAt(now, zone))
          .filter((date) => !weekday || weekdayOf(date) === weekday)
          .flatMap((date) => instants(date, time)),
      ),
    )
    .map((at) => [at, describeInstant(at, zone)]);
}

/** The one instant that a phrase means. */
export function resolve(phrase: Phrase, { now, zones }: Setting): number {
  const candidates = phrase.zone ? [phrase.zone] : zones;
  if (candidates.length === 0) {
    throw new UpkeelError("when.no-zone", `It is not known which time zone "${phrase.typed}" is meant in.`, {
      fix: `Add one, as in ${phrase.typed} UTC or ${phrase.typed} Europe/Berlin.`,
    });
  }
  const readings = [...new Map(candidates.flatMap((zone) => readingsOf(phrase, now, zone)))].sort(([a], [b]) => a - b);
  const [only, another] = readings;
  if (!only) throw new UpkeelError("when.unread", `There is no such day as "${phrase.typed}".`);
  if (!another) return only[0];
  const both = readings.map(([, written]) => written).join(" or ");
  throw new UpkeelError("when.ambiguous", `"${phrase.typed}" could mean ${both}.`, { fix: "Write the one you mean." });
}

/** A distance in time, or a phrase. */
type Point = number | Phrase;

function readStart(text: string): Read<Point> {
  const [now] = /^now\b,?\s*/i.exec(text) ?? [];
  if (now) return [0, text.slice(now.length)];
  const start = /^in /i.test(text) ? readLength(text.slice(3)) : readPhrase(text.replace(/^from /i, ""));
  if (!start) throw unread(text, "a time", STARTS);
  const [point] = start;
  if (typeof point === "number" || point.times.length > 0) return start;
  throw new UpkeelError("when.unread", `"${point.typed}" has no time of day.`, { fix: STARTS });
}

const withoutConnector = (text: string) => text.replace(/^(?:(?:for|until|till?|through|to|and) |[-–] ?)/i, "");

const anyEnd = (text: string): Read<Point> | undefined => readLength(text) ?? readPhrase(text);

function readEnd(text: string): Read<Point> {
  const bare = withoutConnector(text);
  const end = anyEnd(bare);
  if (!end) throw unread(bare, "a length of time or an end", ENDS);
  return end;
}

const QUALIFIER = /^(?:of )?(?:(?:next|this) (?:week|month|year)|the \d\d?(?:st|nd|rd|th))\b(?!['’])/i;

/** More of a time must not pass for the reason, since the span would then be another than was meant. */
function requireNoMoreTime(rest: string, rule: string): void {
  const [, after] = anyEnd(withoutConnector(rest)) ?? [];
  if (!QUALIFIER.test(rest) && (after === undefined || /^['’]/.test(after))) return;
  throw new UpkeelError("when.unread", `"${rest.slice(0, 40)}" reads like a further time. ${rule}`, {
    fix: 'If those words are the reason, put "reason:" before them.',
  });
}

const zoneOf = (point: Point) => (typeof point === "number" ? undefined : point.zone);

/** Today and tomorrow count from now. All else counts from `after`, as the 06:00 does in `sat 02:00 until 06:00`. */
function place(point: Point, { now, zones }: Setting, after = now): number {
  if (typeof point === "number") return after + point;
  return resolve(point, { now: point.days.some((day) => "ahead" in day) ? now : after, zones });
}

function ahead(span: Span, now: number): Span {
  if (span.to > Math.max(span.from, now)) return span;
  const problem = span.to < now ? "has passed" : "is not after the start";
  throw new UpkeelError("when.past", `The end, ${describeInstant(span.to, "UTC")}, ${problem}.`);
}

const tidy = (text: string) => text.trim().replace(/\s+/g, " ");

/** A text that is one time and nothing else. It may lie in the past. */
export function parseTime(text: string, setting: Setting): number {
  const [point, rest] = readStart(tidy(text));
  if (rest) throw unread(rest, "part of a time", STARTS);
  return place(point, setting);
}

/** From now to the end that a text starts with: `3d`, `until monday`, `fri 18:00`. A day with no time is included. */
export function readUntil(text: string, setting: Setting): Span & { rest: string } {
  const [end, rest] = readEnd(tidy(text));
  requireNoMoreTime(rest, "A freeze starts at once and takes one end. One that starts later goes in upkeel.yaml.");
  return { ...ahead({ from: setting.now, to: place(end, setting) }, setting.now), rest };
}

/** The start and the length or end that a text starts with: `now 2h`, `sat 02:00 until 06:00`. */
export function readSpan(text: string, { now, zones }: Setting): Span & { rest: string } {
  const [start, afterStart] = readStart(tidy(text));
  const [end, afterEnd] = readEnd(afterStart);
  const mayFollow = typeof end === "number" && typeof start !== "number" && !start.zone;
  const [following, rest] = (mayFollow && readZone(afterEnd)) || [undefined, afterEnd];
  requireNoMoreTime(rest, "A window takes a start, and one length or end.");
  // A zone that is named once holds for both ends.
  const named = zoneOf(start) ?? zoneOf(end) ?? following;
  const setting = { now, zones: named ? [named] : zones };
  const from = place(start, setting);
  return { ...ahead({ from, to: place(end, setting, from) }, now), rest };
}
