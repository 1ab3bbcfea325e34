import { findCluster } from "../config/find-cluster.ts";
import { UpkeelError } from "../runtime/errors.ts";
import { readFailureLog } from "../store/events.ts";
import { foremostRuns, runsOf } from "../store/runs.ts";
import type { Reading } from "./context.ts";
import { readView, summaryOf } from "./read-view.ts";
import type { Runs } from "./runs.ts";

export type Records = Pick<Runs, "view" | "status" | "window" | "history" | "failureLog">;

/** What can be told with no worker and no way to a cluster. */
export function createRecords(context: Reading): Records {
  const { config, database } = context;
  return {
    view: (runId) => readView(context, runId),
    async status(typed) {
      const names = typed === undefined ? Object.keys(config.clusters) : [findCluster(config, typed).name];
      const found = new Map((await foremostRuns(database, names)).map((run) => [run.cluster, summaryOf(run)]));
      return names.map((cluster) => ({ cluster, run: found.get(cluster) }));
    },
    window: (typed) => context.windowOf(findCluster(config, typed).name),
    history: async (typed, limit = 20) =>
      (await runsOf(database, findCluster(config, typed).name, limit)).map(summaryOf),
    async failureLog(runId, eventId) {
      const log = await readFailureLog(database, runId, eventId);
      if (log === undefined) throw new UpkeelError("unknown-failure", `Run ${runId} has no failure ${eventId}.`);
      return log;
    },
  };
}
