import { IANAZone } from "luxon";
import { nearest } from "../runtime/nearest.ts";
import { DAY_NAMES, parseDays } from "../windows/days.ts";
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
