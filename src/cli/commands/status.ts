import { loadConfig } from "../../config/load.ts";
import { UpkeelError } from "../../runtime/errors.ts";
import { describeRun, describeWindow, SUMMARY_COLUMNS, summaryCells, table } from "../describe.ts";
import { withRecords } from "../session.ts";
import { type Options, report, type Terminal } from "../terminal.ts";

export async function status(terminal: Terminal, options: Options & { log?: boolean }, name?: string): Promise<number> {
  return withRecords(terminal, options, await loadConfig(options.config, terminal.env), async (runs) => {
    const clusters = (await runs.status(name)).map(({ cluster, run }) => ({
      cluster,
      window: runs.window(cluster),
      run,
    }));
    const [one] = name === undefined ? [] : clusters;
    const view = one?.run && (await runs.view(one.run.id));
    if (options.log) {
      const failure = view?.failures.at(-1);
      if (!view || !failure)
        throw new UpkeelError("no-failure", "--log needs a cluster whose last run has had a failure.");
      const log = await runs.failureLog(view.id, failure.eventId);
      report(terminal, options, { ...failure, log }, log.split("\n"));
    } else if (view) {
      report(terminal, options, { ...one, run: view }, describeRun(view));
    } else {
      const rows = clusters.map(({ cluster, window, run }) => [
        cluster,
        describeWindow(window),
        ...(run ? summaryCells(run) : ["none"]),
      ]);
      report(terminal, options, one ?? { clusters }, table([["CLUSTER", "WINDOW", ...SUMMARY_COLUMNS], ...rows]));
    }
    return 0;
  });
}

export async function history(terminal: Terminal, options: Options & { limit: number }, name: string): Promise<number> {
  return withRecords(terminal, options, await loadConfig(options.config, terminal.env), async (runs) => {
    const past = await runs.history(name, options.limit);
    const lines = past.length ? table([SUMMARY_COLUMNS, ...past.map(summaryCells)]) : [`${name} has had no runs.`];
    report(terminal, options, { runs: past }, lines);
    return 0;
  });
}
