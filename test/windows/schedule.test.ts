import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { stateAt, upcoming } from "../../src/windows/schedule.ts";
import { CHANGES, DAY, firstShown, MINUTE, MINUTES, openMinutes, weeklyWindow, written } from "./oracle.ts";

const span = (from, to) => ({ from: Date.parse(from), to: Date.parse(to) });
const weekly = [{ days: [6], from: "02:00", to: "06:00", zone: "UTC" }];
const sale = { id: "sale", reason: "The sale", ...span("2027-01-01", "2027-06-01") };
const NOW = Date.parse("2027-01-09T03:00Z");

test("the next window is found beyond a freeze of months", () => {
  const { from, to } = span("2027-06-05T02:00Z", "2027-06-05T06:00Z");
  const state = stateAt({ weekly, oneOffs: [], freezes: [sale] }, NOW);
  expect(state).toEqual({ open: false, opensAt: from, closesAt: to, freeze: sale });
});

test("with no weekly windows, only freezes close a cluster", () => {
  const schedule = { weekly: [], oneOffs: [], freezes: [sale] };
  expect(upcoming(schedule, 0, 5)).toEqual([
    { open: true, opensAt: null, closesAt: sale.from },
    { open: false, opensAt: sale.to, closesAt: null },
  ]);
});

test("a one-off window beats only the freezes that it names", () => {
  const oneOffs = [{ ...span("2027-01-09", "2027-01-10"), beats: ["sale"] }];
  const incident = { id: "incident", reason: "", ...span("2027-01-09T04:00Z", "2027-01-09T05:00Z") };
  const schedule = { weekly, oneOffs, freezes: [sale, incident] };
  expect(stateAt(schedule, NOW)).toEqual({
    open: true,
    opensAt: oneOffs[0].from,
    closesAt: incident.from,
    freeze: null,
  });
  expect(stateAt(schedule, incident.from)).toMatchObject({ open: false, opensAt: incident.to });
});

describe("against the rule applied minute by minute", () => {
  // On a coarse grid, ends often meet each other and the weekly windows.
  const minute = fc.oneof(
    fc.integer({ min: 18 * 24, max: 22 * 24 }).map((hour) => hour * 60),
    fc.integer({ min: 18 * 1440, max: 22 * 1440 }),
  );
  const minutes = fc.tuple(minute, minute).map(([a, b]) => ({ from: Math.min(a, b), to: Math.max(a, b) + 60 }));
  const freezes = fc.array(minutes, { maxLength: 3 }).map((all) => all.map((each, id) => ({ ...each, id: `${id}` })));
  const oneOff = fc.tuple(minutes, fc.subarray(["0", "1", "2"])).map(([each, beats]) => ({ ...each, beats }));

  test.each(CHANGES)("%s around %s", (zone, date) => {
    const start = Date.parse(date) - 20 * DAY;
    const shown = firstShown(zone, start);
    const ms = (at) => start + at * MINUTE;
    const inMs = (each) => ({ ...each, from: ms(each.from), to: ms(each.to) });

    const agrees = (windows, freezes, oneOffs, now) => {
      const usual = windows.length > 0 ? openMinutes(windows, shown, start) : new Uint8Array(MINUTES).fill(1);
      const covering = (all, at) => all.filter(({ from, to }) => from <= at && at < to);
      const open = usual.slice();
      for (let at = 18 * 1440; at < 23 * 1440; at++) {
        const frozen = covering(freezes, at);
        const excepted = covering(oneOffs, at).some(({ beats }) => frozen.every(({ id }) => beats.includes(id)));
        open[at] = excepted || (usual[at] && frozen.length === 0);
      }
      // The oracle's first and last days are incomplete, so an end that is found there stands for none.
      const end = (at) => (at < 3 * 1440 || at > 37 * 1440 ? null : ms(at));
      const expected = [];
      for (let at = open.indexOf(1, now); at >= 0 && expected.length < 2; ) {
        const close = open.indexOf(0, at);
        expected.push({ open: at === now, opensAt: end(open.lastIndexOf(0, at) + 1), closesAt: end(close) });
        at = end(close) ? open.indexOf(1, close) : -1;
      }

      const schedule = { weekly: windows.map(written), freezes: freezes.map(inMs), oneOffs: oneOffs.map(inMs) };
      expect(upcoming(schedule, ms(now), 2).slice(0, expected.length)).toEqual(expected);
      const { freeze, ...state } = stateAt(schedule, ms(now));
      expect(state).toEqual(expected[0]);
      const ends = open[now] ? [] : covering(freezes, now).map(({ to }) => ms(to));
      expect(freeze?.to).toBe(ends.sort().at(-1));
    };
    const windows = fc.array(weeklyWindow(zone), { maxLength: 2 });
    const holds = fc.property(windows, freezes, fc.array(oneOff, { maxLength: 3 }), minute, agrees);
    fc.assert(holds, { seed: Date.parse(date) / DAY, numRuns: 40 });
  });
});
