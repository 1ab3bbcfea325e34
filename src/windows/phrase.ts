import { DateTime, IANAZone } from "luxon";
import { HOUR, MINUTE, SECOND } from "../runtime/clock.ts";
import { UpkeelError } from "../runtime/errors.ts";
import { parseDays } from "./days.ts";
import { DAY } from "./zone.ts";

/** A day as it was typed, which only today's date turns into a date. */
export type DayPhrase =
  { ahead: number } | { weekday: number; next: boolean } | { year: number | undefined; month: number; day: number };

/** Each list holds every way to read that part, and is empty when the part was left out. */
export interface Phrase {
  typed: string;
  days: DayPhrase[];
  /** Since midnight. */
  times: number[];
  zone: string | undefined;
  /** A weekday that was typed before a date. */
  weekday: number | undefined;
}

/** What was read from the start of a text, and the text after it. */
export type Read<T> = [value: T, rest: string];

type Rule<T> = [pattern: RegExp, read: (...groups: string[]) => T | undefined];

function first<T>(rules: Rule<T>[], text: string): Read<T> | undefined {
  for (const [pattern, read] of rules) {
    const [matched, ...groups] = pattern.exec(text) ?? [];
    const value = matched === undefined ? undefined : read(...groups);
    if (value !== undefined) return [value, text.slice(matched?.length).replace(/^,?\s*/, "")];
  }
  return undefined;
}

const UNITS: Record<string, number> = { w: 7 * DAY, d: DAY, h: HOUR, m: MINUTE };
const LENGTH = /^(\d{1,6}(?:\.\d+)?) ?(w(?:eeks?|ks?)?|d(?:ays?)?|h(?:ours?|rs?)?|m(?:in(?:ute)?s?)?)(?=[\s,:\d]|$)/i;

/** `3d`, `90 minutes`, `1h30m`, `1.5 h`. A day is 24 hours. Units fall from part to part, so `20m 6h` is two lengths. */
export function readLength(text: string, below = Number.POSITIVE_INFINITY): Read<number> | undefined {
  const [[count, unit] = [0, below], afterPart = ""] =
    first([[LENGTH, (count, unit) => [Number(count), UNITS[unit.charAt(0).toLowerCase()] ?? 0] as const]], text) ?? [];
  if (unit >= below) return undefined;
  const [more, rest] = readLength(afterPart, unit) ?? [0, afterPart];
  // In `1h30`, the 30 must not become the start of the reason.
  const isCutShort = /^[a-z]\d/i.test(text.slice(text.length - rest.length - 1));
  return isCutShort ? undefined : [Math.round(count * unit) + more, rest];
}

const MONTHS = "january february march april may june july august september october november december".split(" ");
const monthOf = (word: string) => MONTHS.findIndex((name) => name.startsWith(word.toLowerCase())) + 1;

/** Those of the readings that are in the calendar. */
function dates(typedYear: string | undefined, ...readings: [month: string | number, day: string][]): DayPhrase[] {
  const year = typedYear ? Number(typedYear.padStart(4, "20")) : undefined;
  const real = readings
    .map(([month, day]) => ({ year, month: Number(month), day: Number(day) }))
    .filter(({ month, day }) => DateTime.utc(year ?? 2000, month, day).isValid);
  if (real.length === 0) throw new UpkeelError("when.unread", "That date is not in the calendar.");
  return real;
}

const byName = (month: string, day: string, year?: string) =>
  monthOf(month) ? dates(year, [monthOf(month), day]) : undefined;

const DATES: Rule<DayPhrase[]>[] = [
  [/^(\d{4})[-/](\d\d?)[-/](\d\d?)(?:T(?=\d)|\b)/i, (year, month, day) => dates(year, [month, day])],
  [/^(\d\d?)\/(\d\d?)(?:\/(\d{4}|\d\d))?(?![\w/])/, (a, b, year) => dates(year, [b, a], [a, b])],
  [/^(\d\d?)\.(\d\d?)\.(\d{4})?(?!\w)/, (day, month, year) => dates(year, [month, day])],
  [/^(\d\d?)(?:st|nd|rd|th|\.)? ([a-z]{3,9})\b(?:,? (20\d\d)\b)?/i, (day, month, year) => byName(month, day, year)],
  [/^([a-z]{3,9})\.? (\d\d?)(?:st|nd|rd|th)?(?![\w:])(?:,? (20\d\d)\b)?/i, byName],
];

const DAYS: Rule<DayPhrase[]>[] = [
  [/^today\b/i, () => [{ ahead: 0 }]],
  [/^tomorrow\b/i, () => [{ ahead: 1 }]],
  [
    /^(?:this |(next) )?([a-z]{3,10})\b\.?/i,
    (next, word) => {
      const [weekday, another] = parseDays(word) ?? [];
      return weekday && !another ? [{ weekday, next: !!next }] : undefined;
    },
  ],
];

function clock(hours: string, minutes = "0", seconds = "0"): number[] | undefined {
  const time = Number(hours) * HOUR + Number(minutes) * MINUTE + Number(seconds) * SECOND;
  if (time > DAY || Number(minutes) > 59) throw new UpkeelError("when.unread", "That time is not on the clock.");
  // `02:00` and `10:00` are how the 24-hour clock is written. `2:00` and `10` are how either is.
  const eitherHalf = /^[1-9]$/.test(hours) || (/^1[0-2]$/.test(hours) && minutes === "0");
  return eitherHalf ? [time % (12 * HOUR), (time % (12 * HOUR)) + 12 * HOUR] : [time];
}

const TIMES: Rule<number[]>[] = [
  [/^(?:at )?noon\b/i, () => [12 * HOUR]],
  [/^(?:at )?midnight\b/i, () => [0, DAY]],
  [
    /^(?:at )?(0?[1-9]|1[0-2])(?:[:.]([0-5]\d))? ?([ap])\.?m\b\.?/i,
    (hours, minutes, half) => [
      ((Number(hours) % 12) + (/p/i.test(half) ? 12 : 0)) * HOUR + Number(minutes ?? 0) * MINUTE,
    ],
  ],
  [/^(?:at )?(\d\d?)[:.](\d\d)(?::([0-5]\d(?:\.\d+)?))?(?!\d)(?: ?[ap]m\b)?/i, clock],
];

/** A number counts as an hour only where it cannot be the first word of a reason. */
const BARE_HOUR: Rule<number[]> = [
  /^(?:at |(?=\d\d?(?:$| \d| (?:for|until|to|utc)\b| \w+\/)))(\d\d?)(?=[\s,]|$)/i,
  clock,
];

const REGION =
  /^((?:africa|america|antarctica|asia|atlantic|australia|canada|etc|europe|indian|pacific|us)\/[\w/+-]+)/i;
const ABBREVIATION =
  /^((?:[ecmp][sd]?|[cew]es?|a[ecw][sd]?|[abghijk]s|(?:ak|nz)[sd]|sg|hk|br|sas)t|msk|pacific|eastern)(?![\w-])/i;
const PLACE_TIME = /^((?:(?:[A-Z][a-z]+ ){1,2}|(?:UK|local|my) )[Tt]ime)\b/;

function unknownZone(typed: string): never {
  throw new UpkeelError("when.zone", `"${typed}" is not an IANA time zone.`, {
    fix: "Name a region and city, such as Europe/Berlin, or an offset, such as UTC+01:00.",
  });
}

const offset = (sign: string, hours: string, minutes = "00") =>
  Number(hours) > 14 ? unknownZone(`${sign}${hours}`) : `UTC${sign}${hours.padStart(2, "0")}:${minutes}`;

const ZONES: Rule<string>[] = [
  [/^(?:utc|gmt)([+-])(\d\d?)(?::?([0-5]\d))?\b/i, offset],
  [/^([+-])(\d\d)(?::?([0-5]\d))?\b/, offset],
  [/^(?:utc|gmt|z)(?![\w-])/i, () => "UTC"],
  [REGION, (name) => (IANAZone.isValidZone(name) ? name : unknownZone(name))],
  // Left unread, it would become the first word of the reason, and the time would be taken in another zone.
  [PLACE_TIME, unknownZone],
  [ABBREVIATION, unknownZone],
];

/** Also in brackets, or after `in`. */
export function readZone(text: string): Read<string> | undefined {
  const zone = first(ZONES, text.replace(/^(?:in |\()/i, ""));
  return zone && [zone[0], zone[1].replace(/^\),?\s*/, "")];
}

function readDay(text: string): Read<Pick<Phrase, "days" | "weekday">> | undefined {
  const word = first(DAYS, text);
  const [named] = word?.[0] ?? [];
  const date = named && "ahead" in named ? undefined : first(DATES, word?.[1] ?? text);
  if (date) return [{ days: date[0], weekday: named && "weekday" in named ? named.weekday : undefined }, date[1]];
  return word && [{ days: word[0], weekday: undefined }, word[1]];
}

/** A day, a time of day or both, in either order, and then perhaps a zone. */
export function readPhrase(text: string): Read<Phrase> | undefined {
  const early = first(DATES, text) ? undefined : first(TIMES, text);
  const afterEarly = early?.[1] ?? text;
  const day = readDay(afterEarly.replace(/^on /i, ""));
  const afterDay = day?.[1] ?? afterEarly;
  const late = early || readLength(afterDay) ? undefined : first(day ? [...TIMES, BARE_HOUR] : TIMES, afterDay);
  if (!early && !day) return undefined;
  const afterTime = late?.[1] ?? afterDay;
  // Outside ISO 8601, `02:00-06:00` is a range far more often than an offset.
  const isRange =
    /\d-/.test(text.substring(text.length - afterTime.length - 1).slice(0, 2)) &&
    !/^\S+(?:T\d| \d\d:\d\d:)/i.test(text);
  const [zone, rest] = (isRange ? undefined : readZone(afterTime)) ?? [undefined, afterTime];
  const typed = text.slice(0, text.length - rest.length).replace(/[\s,]+$/, "");
  return [{ typed, days: [], weekday: undefined, ...day?.[0], times: (early ?? late)?.[0] ?? [], zone }, rest];
}
