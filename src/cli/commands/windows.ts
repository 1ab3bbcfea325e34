import { findCluster } from "../../config/find-cluster.ts";
import { loadConfig } from "../../config/load.ts";
import { calendarOf } from "../../runs/calendar.ts";
import type { Calendar } from "../../runs/control.ts";
import { utcTime } from "../../runs/wording.ts";
import type { Exception } from "../../store/tickets.ts";
import { parseTime } from "../../windows/when.ts";
import { lacksDatabase, withDatabase } from "../database.ts";
import { describeWindow, freezeInFull } from "../describe-window.ts";
import { type Options, report, type Terminal } from "../terminal.ts";
import { settingOf } from "../when.ts";

const iso = (ms: number | null): string | null => (ms === null ? null : new Date(ms).toISOString());

const listing = (title: string, lines: string[]): string[] =>
  lines.length ? ["", title, ...lines.map((line) => `  ${line}`)] : [];

const describeSpan = ({ start, end }: Calendar["upcoming"][number]): string =>
  end === null
    ? `from ${start === null ? "now" : utcTime(start)} on`
    : `${start === null ? "now" : utcTime(start)} to ${utcTime(end)}`;

const describeCalendar = ({ cluster, window, upcoming, freezes, oneOffs }: Calendar): string[] => [
  `${cluster}: ${describeWindow(window)}`,
  ...listing("Windows", upcoming.filter(({ start, end }) => start !== null || end !== null).map(describeSpan)),
  ...listing("Freezes", freezes.map(freezeInFull)),
  ...listing(
    "One-off windows",
    oneOffs.map(
      (each) =>
        `${describeSpan(each)}, request ${each.ticketId}${each.emergency ? ", overriding a freeze" : ""}: ${each.reason}`,
    ),
  ),
];

async function storedExceptions(terminal: Terminal, options: Options, cluster: string): Promise<Exception[]> {
  if (lacksDatabase(terminal, options, "only upkeel.yaml counts here")) return [];
  const { exceptionsOf } = await import("../../store/tickets.ts");
  return withDatabase(terminal, options, (database) => exceptionsOf(database, cluster));
}

export async function windows(terminal: Terminal, options: Options & { at?: string }, name: string): Promise<number> {
  const cluster = findCluster(await loadConfig(options.config, terminal.env), name);
  const at =
    options.at === undefined ? terminal.clock.now() : parseTime(options.at, settingOf(terminal, cluster.windows));
  const calendar = calendarOf(cluster, await storedExceptions(terminal, options, cluster.name), at);
  const { open, opensAt, closesAt, freeze } = calendar.window;
  const frozen = freeze && { from: iso(freeze.start), to: iso(freeze.end), reason: freeze.reason };
  const value = { open, opensAt: iso(opensAt), closesAt: iso(closesAt), freeze: frozen };
  report(terminal, options, value, describeCalendar(calendar));
  return 0;
}
