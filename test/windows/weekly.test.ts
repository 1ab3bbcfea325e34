import fc from "fast-check";
import { Settings } from "luxon";
import { describe, expect, onTestFinished, test } from "vitest";
import { parseDays } from "../../src/windows/days.ts";
import { describeWindow, windowAt } from "../../src/windows/weekly.ts";
import { ALL, CHANGES, DAY, firstShown, MINUTE, openMinutes, weeklyWindow, written } from "./oracle.ts";

const berlin = (days, from, to) => ({ days, from, to, zone: "Europe/Berlin" });
const state = (open, opens, closes) => ({ open, opensAt: Date.parse(opens), closesAt: Date.parse(closes) });
const at = (windows, time) => windowAt(windows, Date.parse(time));

describe("windowAt", () => {
  test("no windows, or windows with no gap, are open with no ends", () => {
    const always = { open: true, opensAt: null, closesAt: null };
    expect(windowAt([], 0)).toEqual(always);
    expect(at([berlin(ALL, "00:00", "24:00")], "2027-03-28T01:00Z")).toEqual(always);
    expect(at([berlin(ALL, "02:30", "02:30")], "2027-10-31T01:00Z")).toEqual(always);
  });

  test("a window past midnight belongs to the day on which it opens, and excludes its end", () => {
    const windows = [berlin([5], "22:00", "02:00")];
    expect(at(windows, "2027-01-09T00:59Z")).toEqual(state(true, "2027-01-08T21:00Z", "2027-01-09T01:00Z"));
    expect(at(windows, "2027-01-09T01:00Z")).toEqual(state(false, "2027-01-15T21:00Z", "2027-01-16T01:00Z"));
  });

  test("touching windows are one", () => {
    const windows = [berlin([6], "20:00", "24:00"), berlin([7], "00:00", "04:00")];
    expect(at(windows, "2027-01-09T19:00Z")).toEqual(state(true, "2027-01-09T19:00Z", "2027-01-10T03:00Z"));
  });

  test("in spring a skipped start moves forward, and a window wholly in the gap waits a week", () => {
    const now = "2027-03-21T12:00Z";
    expect(at([berlin([7], "02:30", "06:00")], now)).toEqual(state(false, "2027-03-28T01:30Z", "2027-03-28T04:00Z"));
    expect(at([berlin([7], "02:00", "03:00")], now)).toEqual(state(false, "2027-04-04T00:00Z", "2027-04-04T01:00Z"));
  });

  test.each(["2027-01-01", "2027-07-01"])("in autumn a repeated time is its first pass, asked on %s", (today) => {
    const { now } = Settings;
    onTestFinished(() => void Object.assign(Settings, { now }));
    Settings.now = () => Date.parse(today);
    Settings.resetCaches();
    expect(at([berlin([7], "02:30", "04:00")], "2027-10-30T12:00Z")).toEqual(
      state(false, "2027-10-31T00:30Z", "2027-10-31T03:00Z"),
    );
  });
});

describe("against a clock read minute by minute, without Luxon", () => {
  test.each(CHANGES)("%s around %s", (zone, date) => {
    const start = Date.parse(date) - 20 * DAY;
    const shown = firstShown(zone, start);
    const moment = fc.integer({ min: 19 * 1440, max: 21 * 1440 });

    const agrees = (windows, now, seconds) => {
      const open = openMinutes(windows, shown, start);
      const nowMs = start + now * MINUTE + seconds * 1000;
      const inside = open.indexOf(1, now);
      const ms = (minute) => (Math.abs(start + minute * MINUTE - nowMs) > 15 * DAY ? null : start + minute * MINUTE);
      expect(windowAt(windows.map(written), nowMs)).toEqual({
        open: open[now] === 1,
        opensAt: ms(open.lastIndexOf(0, inside) + 1),
        closesAt: ms(open.indexOf(0, inside)),
      });
    };
    const windows = fc.array(weeklyWindow(zone), { minLength: 1, maxLength: 3 });
    fc.assert(fc.property(windows, moment, fc.nat(59), agrees), { seed: Date.parse(date) / DAY, numRuns: 30 });
  });
});

test.each([
  ["Sat", [6]],
  ["SATURDAYS", [6]],
  ["Tues.", [2]],
  ["thurs", [4]],
  ["mon-fri", [1, 2, 3, 4, 5]],
  ["Fri – Mon", [5, 6, 7, 1]],
  ["sat to sun", [6, 7]],
  ["weekends", [6, 7]],
  ["daily", ALL],
  ...["s", "", "6", "mon-", "mon-wed-fri", "month", "constructor"].map((typed) => [typed, undefined]),
])("the days %j are %j", (typed, days) => {
  expect(parseDays(typed)).toEqual(days);
});

test.each([
  [berlin([7, 6], "02:00", "06:00"), "Sat, Sun 02:00–06:00 Europe/Berlin"],
  [berlin([1, 2, 3, 4, 7], "22:00", "02:00"), "Mon–Thu, Sun 22:00–02:00 (next day) Europe/Berlin"],
  [berlin(ALL, "20:00", "24:00"), "Daily 20:00–24:00 Europe/Berlin"],
])("%j reads as %s", (window, description) => {
  expect(describeWindow(window)).toBe(description);
});
