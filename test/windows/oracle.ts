import fc from "fast-check";

/** What windows should come to, worked out by reading a clock minute by minute, without Luxon. */

export const MINUTE = 60_000;
export const DAY = 1440 * MINUTE;
export const ALL = [1, 2, 3, 4, 5, 6, 7];

export const CHANGES = [
  ["Europe/Berlin", "2027-03-28"],
  ["Europe/Berlin", "2027-10-31"],
  ["America/New_York", "2027-03-14"],
  ["America/New_York", "2027-11-07"],
  ["America/Havana", "2027-03-14"],
  ["America/Santiago", "2027-04-04"],
  ["Australia/Lord_Howe", "2027-10-03"],
  ["Pacific/Chatham", "2027-04-04"],
  ["Asia/Kathmandu", "2027-12-31"],
];
export const MINUTES = 40 * 1440;

/** Reads `2027-03-01 02:00`. */
export const wallClock = (timeZone) =>
  new Intl.DateTimeFormat("sv", { timeZone, dateStyle: "short", timeStyle: "short" }).format;

/** Maps each wall-clock minute to the minute at which a clock, or the one before it was put forward, first shows it. */
export function firstShown(timeZone, start) {
  const read = wallClock(timeZone);
  const shown = new Map();
  let reading = 0;
  let latest = Number.POSITIVE_INFINITY;
  for (let minute = 0; minute < MINUTES; minute++) {
    // Clocks change only on a quarter hour.
    reading = minute % 15 ? reading + 1 : Date.parse(`${read(start + minute * MINUTE)}Z`) / MINUTE;
    for (let skipped = latest + 1; skipped < reading; skipped++) shown.set(skipped, minute + skipped - latest - 1);
    if (!shown.has(reading)) shown.set(reading, minute);
    latest = minute ? Math.max(latest, reading) : reading;
  }
  return shown;
}

const text = (minutes) => [Math.floor(minutes / 60), minutes % 60].map((n) => `${n}`.padStart(2, "0")).join(":");
const nearChange = fc.integer({ min: 0, max: 16 }).map((quarter) => quarter * 15);
const minuteOfDay = fc.oneof(nearChange, fc.integer({ min: 0, max: 1439 }));

/** Its times are minutes since midnight. */
export const weeklyWindow = (zone) =>
  fc.record({
    days: fc.subarray(ALL, { minLength: 1 }),
    from: minuteOfDay,
    to: fc.oneof({ arbitrary: minuteOfDay, weight: 5 }, fc.constant(1440)),
    zone: fc.constantFrom(zone, zone, zone, "UTC"),
  });

export const written = (window) => ({ ...window, from: text(window.from), to: text(window.to) });

/** A 1 for each minute from `start` in which a window is open. `shown` is from `firstShown`. */
export function openMinutes(windows, shown, start) {
  const open = new Uint8Array(MINUTES);
  for (const { days, from, to, zone } of windows) {
    for (let day = start + DAY; day < start + 38 * DAY; day += DAY) {
      if (!days.includes(new Date(day).getUTCDay() || 7)) continue;
      const minuteOf = (time) => (zone === "UTC" ? (day - start) / MINUTE + time : shown.get(day / MINUTE + time));
      open.fill(1, minuteOf(from), minuteOf(to > from ? to : to + 1440));
    }
  }
  return open;
}
