import { createHash } from "node:crypto";
import { IANAZone } from "luxon";
import { z } from "zod";
import { explain } from "../runtime/errors.ts";
import { nearest } from "../runtime/nearest.ts";
import { DAY_NAMES, parseDays } from "../windows/days.ts";
import { type Phrase, readPhrase } from "../windows/phrase.ts";
import type { Freeze } from "../windows/schedule.ts";
import { resolve } from "../windows/when.ts";
import { instantOf } from "../windows/zone.ts";
import { didYouMean, list, Problem, quoted, section, value } from "./shapes.ts";

const DAYS = "days such as sat, Sunday or mon-fri";

const days = value(DAYS, (typed) => {
  const hint = /^\d/.test(typed) ? "Programs number days in different ways." : didYouMean(typed, DAY_NAMES);
  return parseDays(typed) ?? new Problem(`${quoted(typed)} is not a day. ${hint} Write ${DAYS}.`);
});

const time = (latest: string) =>
  value(`a time on the 24-hour clock, from 00:00 to ${latest}`, (typed) => {
    const padded = /^(\d?\d:[0-5]\d)(:00)?$/.exec(typed)?.[1]?.padStart(5, "0");
    return padded && padded <= latest ? padded : undefined;
  });

const zone = value("a time zone such as Europe/Berlin or UTC", (typed) => {
  if (/^(utc|gmt|z)$/i.test(typed)) return "UTC";
  // Abbreviations are refused although Node knows some: to it, BST is Bangladesh and EST has no summer time.
  if (typed.includes("/") && IANAZone.create(typed).isValid) return typed;
  const problem = `${quoted(typed)} is not an IANA time zone.`;
  if (/^[a-z]{2,4}$|\d/i.test(typed)) return new Problem(`${problem} Name a region and city, such as Europe/Berlin.`);
  const zones = Intl.supportedValuesOf("timeZone");
  const cityOf = (name: string) => name.slice(name.lastIndexOf("/") + 1);
  const city = nearest(cityOf(typed), zones.map(cityOf));
  return new Problem(`${problem} Did you mean "${zones.find((name) => cityOf(name) === city)}"?`);
});

export const weeklyWindow = section({
  days: list(days, DAYS, 14)
    .transform((ranges) => [...new Set(ranges.flat())].sort())
    .refine((all) => all.length > 0, `This needs ${DAYS}.`),
  from: time("23:59"),
  to: time("24:00"),
  zone,
});

const moment = value("a date such as 2027-12-20, or a date and time such as 2027-12-20 18:00", (typed) => {
  try {
    const [phrase, rest] = (/^\d{4}-/.test(typed) && readPhrase(typed)) || [];
    return rest ? undefined : phrase;
  } catch (error) {
    return new Problem(`${quoted(typed)}: ${explain(error)}`);
  }
});

const MAX_REASON = 200;

const reason = value(`a reason of at most ${MAX_REASON} characters`, (typed) =>
  typed.length <= MAX_REASON ? typed : undefined,
);

function instant(phrase: Phrase, end: "from" | "to", zone: string): number {
  if (end === "to" || phrase.times.length > 0) return resolve(phrase, { now: 0, zones: [zone] });
  // A whole day starts at its first instant, also where a clock change skips or repeats midnight.
  return instantOf(resolve({ ...phrase, times: [0], zone: "UTC" }, { now: 0, zones: [] }), zone);
}

/**
 * Dates are whole days, both included. The id follows the span and the reason,
 * so an emergency window does not beat a freeze that was changed after its approval.
 */
export const freeze = section({ from: moment, to: moment, zone: zone.optional(), reason: reason.optional() }).transform(
  (written, context): Freeze => {
    const refuse = (key: string, message: string) => {
      context.addIssue({ code: "custom", path: [key], message });
      return z.NEVER;
    };
    const span = { from: 0, to: 0 };
    for (const end of ["from", "to"] as const) {
      const { zone = written.zone } = written[end];
      if (!zone) return refuse("zone", "This is missing. It needs a time zone such as Europe/Berlin or UTC.");
      try {
        span[end] = instant(written[end], end, zone);
      } catch (error) {
        return refuse(end, explain(error));
      }
    }
    if (span.to <= span.from) return refuse("to", "The freeze must end after it starts.");
    const { reason = "No reason given" } = written;
    const digest = createHash("sha256").update(JSON.stringify([span.from, span.to, reason]));
    return { id: `config-${digest.digest("hex").slice(0, 12)}`, ...span, reason };
  },
);
