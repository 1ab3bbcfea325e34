import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { freeze } from "../../src/config/window.ts";
import { explain, UpkeelError } from "../../src/runtime/errors.ts";
import { parseTime, readSpan, readUntil } from "../../src/windows/when.ts";
import { CHANGES, DAY, MINUTE, wallClock } from "./oracle.ts";

/** A Friday, 13:00 in Berlin. */
const now = Date.parse("2027-01-08T12:00Z");
const berlin = { now, zones: ["Europe/Berlin"] };
const iso = (ms) => new Date(ms).toISOString().replace(":00.000", "");

function outcome(read) {
  try {
    return read();
  } catch (error) {
    expect(error).toBeInstanceOf(UpkeelError);
    return explain(error);
  }
}

test.each([
  ["now", "2027-01-08T12:00Z"],
  ["in 90 minutes", "2027-01-08T13:30Z"],
  ["Sat 02:00", "2027-01-09T01:00Z"],
  ["saturday at 2 a.m.", "2027-01-09T01:00Z"],
  ["2:30pm on Sunday", "2027-01-10T13:30Z"],
  ["fri 12:00", "2027-01-15T11:00Z"],
  ["fri 14", "2027-01-08T13:00Z"],
  ["next fri 14:00", "2027-01-15T13:00Z"],
  ["tomorrow 2am", "2027-01-09T01:00Z"],
  ["tomorrow 12am", "2027-01-08T23:00Z"],
  ["today 24:00", "2027-01-08T23:00Z"],
  ["tomorrow noon UTC", "2027-01-09T12:00Z"],
  ["09:00", "2027-01-09T08:00Z"],
  ["22.30", "2027-01-08T21:30Z"],
  ["2027-03-01 02:00 america/new_york", "2027-03-01T07:00Z"],
  ["2027-03-01T02:00:00.000Z", "2027-03-01T02:00Z"],
  ["2027-03-01T02:00-05:00", "2027-03-01T07:00Z"],
  ["2027-03-01 02:00+0530", "2027-02-28T20:30Z"],
  ["2027-03-01 02:00:00-05:00", "2027-03-01T07:00Z"],
  ["2027-03-01 02:00 UTC-3", "2027-03-01T05:00Z"],
  ["Mon, 1 March 2027, 02:00", "2027-03-01T01:00Z"],
  ["jan 5th 02:00", "2028-01-05T01:00Z"],
  ["25/12 02:00", "2027-12-25T01:00Z"],
  ["03.04.2027 02:00", "2027-04-03T00:00Z"],
])("%j is %s", (typed, time) => {
  expect(iso(parseTime(typed, berlin))).toBe(time);
});

test.each([
  ["2027-10-31 02:30", "2027-10-31 02:30 UTC+02:00", "2027-10-31 02:30 UTC+01:00"],
  ["2027-03-28 02:30", "2027-03-28 01:30 Europe/Berlin", "2027-03-28 03:30 Europe/Berlin"],
  ["03/04 02:00", "2027-03-04 02:00 Europe/Berlin", "2027-04-03 02:00 Europe/Berlin"],
  ["sat 2:00", "2027-01-09 02:00 Europe/Berlin", "2027-01-09 14:00 Europe/Berlin"],
  ["sat at 11", "2027-01-09 11:00 Europe/Berlin", "2027-01-09 23:00 Europe/Berlin"],
  ["sat midnight", "2027-01-09 00:00 Europe/Berlin", "2027-01-10 00:00 Europe/Berlin"],
  ["next sat 02:00", "2027-01-09 02:00 Europe/Berlin", "2027-01-16 02:00 Europe/Berlin"],
])("%j is refused as %s or %s, each of which can be typed", (typed, first, second) => {
  expect(outcome(() => parseTime(typed, berlin))).toContain(`could mean ${first} or ${second}.`);
  expect(parseTime(first, berlin)).toBeLessThan(parseTime(second, berlin));
});

test("two zones are refused only when they disagree", () => {
  const typedIn = (zone) => outcome(() => iso(parseTime("sat 02:00", { now, zones: [zone, "Europe/Berlin"] })));
  expect(typedIn("Europe/Paris")).toBe("2027-01-09T01:00Z");
  expect(typedIn("Asia/Tokyo")).toContain("2027-01-09 02:00 Asia/Tokyo or 2027-01-09 02:00 Europe/Berlin");
});

test.each([
  ["now 2h a fix", "2027-01-08T12:00Z", "2027-01-08T14:00Z", "a fix"],
  ["in 20m 6h a fix", "2027-01-08T12:20Z", "2027-01-08T18:20Z", "a fix"],
  ["sat 02:00 for 1h30m 2 nodes", "2027-01-09T01:00Z", "2027-01-09T02:30Z", "2 nodes"],
  ["sat 02:00 1.5 hours, CI/CD", "2027-01-09T01:00Z", "2027-01-09T02:30Z", "CI/CD"],
  ["tomorrow 02:00 until tomorrow 06:00 x", "2027-01-09T01:00Z", "2027-01-09T05:00Z", "x"],
  ["sat 02:00 4h America/New_York a fix", "2027-01-09T07:00Z", "2027-01-09T11:00Z", "a fix"],
  ["sat 02:00 for 4h (UTC) a fix", "2027-01-09T02:00Z", "2027-01-09T06:00Z", "a fix"],
  ["now 2h Pacific outage", "2027-01-08T12:00Z", "2027-01-08T14:00Z", "Pacific outage"],
  ["sat 22:00-02:00 a fix", "2027-01-09T21:00Z", "2027-01-10T01:00Z", "a fix"],
  ["from sat 02:00 to 06:00 UTC a fix", "2027-01-09T02:00Z", "2027-01-09T06:00Z", "a fix"],
  ["now until 18:00 sun outage", "2027-01-08T12:00Z", "2027-01-10T17:00Z", "outage"],
])("the window %j is from %s to %s", (typed, ...expected) => {
  const { from, to, rest } = readSpan(typed, berlin);
  expect([iso(from), iso(to), rest]).toEqual(expected);
});

test.each([
  ["3d the sale", "2027-01-11T12:00Z", "the sale"],
  ["2 weeks", "2027-01-22T12:00Z", ""],
  ["until monday the sale", "2027-01-11T23:00Z", "the sale"],
  ["Monday: the sale", "2027-01-11T23:00Z", ": the sale"],
  ["until monday 15 nodes are down", "2027-01-11T23:00Z", "15 nodes are down"],
  ["monday 09:00 first time round", "2027-01-11T08:00Z", "first time round"],
  ["2027-02-01 may be lifted", "2027-02-01T23:00Z", "may be lifted"],
  ["3d reason: Monday release", "2027-01-11T12:00Z", "reason: Monday release"],
  ["3d today's incident", "2027-01-11T12:00Z", "today's incident"],
  ["mon 18:00 (UTC) a sale", "2027-01-11T18:00Z", "a sale"],
  ["mon 18:00 in America/New_York in a hurry", "2027-01-11T23:00Z", "in a hurry"],
  ["until today", "2027-01-08T23:00Z", ""],
])("the freeze %j ends at %s", (typed, ...expected) => {
  const { to, rest } = readUntil(typed, berlin);
  expect([iso(to), rest]).toEqual(expected);
});

test.each([
  [readSpan, "", "This needs a time."],
  [readSpan, "sat 2h a fix", '"sat" has no time of day.'],
  [readSpan, "sat 02:00 a fix", '"a" is not a length of time or an end.'],
  [readSpan, "now 1h30 a fix", '"1h30" is not a length'],
  [readSpan, "now 0h a fix", "is not after the start"],
  [readSpan, "sat 25:00 2h", "not on the clock"],
  [readSpan, "tue 2027-03-01 02:00 2h", 'no such day as "tue 2027-03-01 02:00"'],
  [readSpan, "sat 02:00 for 4h PST a fix", '"PST" is not an IANA time zone.'],
  ...[
    ...["2027-02-01 to 2027-02-05", "2027-02-01 2027-02-05", "mon-fri", "tomorrow until friday", "sat 02:00 4h"],
    ...["fri 18:00 - mon 06:00", "until monday next week", "until monday the 18th", "2 weeks and 3 days"],
  ].map((typed) => [readUntil, `${typed} audit`, "A freeze starts at once and takes one end."]),
  [readUntil, "2027-02-30 sale", "not in the calendar"],
  [readUntil, "2026-12-31 sale", "has passed"],
  [readUntil, "friday sale", "could mean 2027-01-09 00:00 Europe/Berlin or 2027-01-16 00:00"],
  [readUntil, "monday 09:00 EST sale", '"EST" is not an IANA time zone.'],
  [readUntil, "monday 09:00 New York time sale", '"New York time" is not an IANA time zone.'],
  [readUntil, "monday 09:00 Pacific sale", '"Pacific" is not an IANA time zone.'],
  [readUntil, "monday 09:00 Europe/Berln sale", '"Europe/Berln" is not an IANA time zone.'],
  [readUntil, "2 months sale", '"2" is not a length'],
])("%o refuses %j", (read, typed, words) => {
  expect(outcome(() => read(typed, berlin))).toContain(words);
});

test("any text is a span that lies ahead, or a refusal meant for people", () => {
  const words = "now sat next 2 02:00 9am 3d 999999w until 03/04 0000-01-01 9999-12-31 29.02. may UTC +99 T -".split(
    " ",
  );
  const text = fc.array(fc.oneof({ arbitrary: fc.constantFrom(...words), weight: 9 }, fc.string()), { maxLength: 6 });
  const holds = fc.property(text, fc.constantFrom(readSpan, readUntil), (parts, read) => {
    const span = outcome(() => read(parts.join(" "), berlin));
    if (typeof span !== "string") expect(span.to).toBeGreaterThan(Math.max(now, span.from));
  });
  fc.assert(holds, { seed: 1, numRuns: 1000 });
});

describe.each(CHANGES)("against the clock of %s around %s", (zone, date) => {
  const read = wallClock(zone);
  const quarters = Array.from({ length: 6 * 96 }, (_, index) => Date.parse(date) - 3 * DAY + index * 15 * MINUTE);
  const readings = quarters.map(read);

  test("a time is taken only if that clock shows it exactly once", () => {
    for (const wall of quarters.slice(2 * 96, 4 * 96)) {
      const typed = wallClock("UTC")(wall);
      const passes = quarters.filter((_, index) => readings[index] === typed);
      const expected = passes.length === 1 ? passes[0] : expect.stringMatching(/could mean .* or /);
      expect(outcome(() => parseTime(typed, { now, zones: [zone] }))).toEqual(expected);
    }
  });

  test("a freeze in upkeel.yaml holds for as long as that clock shows one of its dates", () => {
    for (const day of [-1, 0, 1].map((ahead) => iso(Date.parse(date) + ahead * DAY).slice(0, 10))) {
      const { from, to } = freeze.parse({ from: day, to: day, zone });
      const held = quarters.filter((_, index) => readings[index].startsWith(day));
      expect([from, to]).toEqual([held[0], held.at(-1) + 15 * MINUTE]);
    }
  });
});

describe("a freeze in upkeel.yaml", () => {
  const sale = { from: "2027-12-20", to: "2028-01-02", zone: "UTC", reason: "The sale" };

  test("keeps its id until its span or reason changes", () => {
    const changes = [{}, { from: "2027-12-20T01:00+01:00" }, { to: "2028-01-03" }, { reason: "An audit" }];
    const ids = changes.map((change) => freeze.parse({ ...sale, ...change }).id);
    expect(ids.map((id) => id === ids[0])).toEqual([true, true, false, false]);
  });

  test.each([
    [{ zone: undefined }, "zone", "needs a time zone"],
    [{ from: "03/04/2027" }, "from", "is not a date such as"],
    [{ from: "2027-02-30" }, "from", "not in the calendar"],
    [{ to: "2027-12-19" }, "to", "must end after it starts"],
    [{ from: "2027-10-31 02:30", zone: "Europe/Berlin" }, "from", "UTC+02:00 or 2027-10-31 02:30 UTC+01:00"],
  ])("with %j is refused", (change, key, words) => {
    const { issues } = freeze.safeParse({ ...sale, ...change }).error;
    expect(issues).toMatchObject([{ path: [key], message: expect.stringContaining(words) }]);
  });
});
