import { loadConfig } from "../../config/load.ts";
import { auditCsv } from "../../runs/audit-csv.ts";
import type { AuditQuery, AuditRow } from "../../runs/control.ts";
import { DAY } from "../../runtime/clock.ts";
import { UpkeelError } from "../../runtime/errors.ts";
import { parseTime } from "../../windows/when.ts";
import { SUMMARY_COLUMNS, summaryCells } from "../describe.ts";
import { withRecords } from "../session.ts";
import { table } from "../table.ts";
import { type Options, print, report, type Terminal } from "../terminal.ts";
import { settingOf } from "../when.ts";

interface HistoryOptions extends Options {
  limit: number;
  audit?: boolean;
  csv?: boolean;
  since?: string;
  until?: string;
}

const AUDIT_COLUMNS = ["at", "cluster", "subject", "id", "action", "who", "via", "overrode", "reason"] as const;

const auditTable = (rows: readonly AuditRow[]): string[] =>
  table([
    AUDIT_COLUMNS.map((column) => column.toUpperCase()),
    ...rows.map((row) => AUDIT_COLUMNS.map((column) => row[column].replace(/\s+/g, " "))),
  ]);

/** The audit's times are in UTC, and so is a date. Both ends' dates are included. */
function spanOf(terminal: Terminal, { since, until }: HistoryOptions): AuditQuery {
  function read(typed: string | undefined, intoDay: number): number | undefined {
    if (typed === undefined) return undefined;
    const isDate = /^\d{4}-\d\d-\d\d$/.test(typed);
    return parseTime(isDate ? `${typed} 00:00 UTC` : typed, settingOf(terminal, [])) + (isDate ? intoDay : 0);
  }
  const span = { since: read(since, 0), until: read(until, DAY) };
  if ((span.since ?? 0) < (span.until ?? Number.POSITIVE_INFINITY)) return span;
  throw new UpkeelError("bad-flag", "--until has to be after --since.");
}

async function audit(terminal: Terminal, options: HistoryOptions, cluster?: string): Promise<void> {
  if (options.csv && options.json) throw new UpkeelError("bad-flag", "Choose one of --csv and --json.");
  const query = { cluster, ...spanOf(terminal, options) };
  const config = await loadConfig(options.config, terminal.env);
  const rows = await withRecords(terminal, options, config, (records) => records.audit(query));
  if (!options.csv) report(terminal, options, { audit: rows }, options.json ? [] : auditTable(rows));
  // A file gets every character, and a screen none that could steer it.
  else if (terminal.stdout.isTTY) print(terminal.stdout, auditCsv(rows).trimEnd().split("\r\n"));
  else terminal.stdout.write(auditCsv(rows));
}

export async function history(terminal: Terminal, options: HistoryOptions, name?: string): Promise<number> {
  if (options.audit || options.csv || options.since !== undefined || options.until !== undefined) {
    await audit(terminal, options, name);
    return 0;
  }
  if (name === undefined) throw new UpkeelError("bad-flag", "Name a cluster, or add --audit or --csv for all of them.");
  return withRecords(terminal, options, await loadConfig(options.config, terminal.env), async (runs) => {
    const past = await runs.history(name, options.limit);
    const lines = past.length ? table([SUMMARY_COLUMNS, ...past.map(summaryCells)]) : [`${name} has had no runs.`];
    report(terminal, options, { runs: past }, lines);
    return 0;
  });
}
