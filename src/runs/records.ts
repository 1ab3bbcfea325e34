import { findCluster } from "../config/find-cluster.ts";
import { UpkeelError } from "../runtime/errors.ts";
import { readFailureLog } from "../store/events.ts";
import { runsOf } from "../store/runs.ts";
import { exceptionsOf } from "../store/tickets.ts";
import { audit, changeRecord } from "./audit.ts";
import { calendarOf } from "./calendar.ts";
import type { Reading } from "./context.ts";
import type { FleetRecords } from "./control.ts";
import { fleetCounts, fleetStatus } from "./fleet.ts";
import { readTicketView } from "./read-ticket.ts";
import { readView, summaryOf } from "./read-view.ts";
import type { Runs } from "./runs.ts";
import { windowCache } from "./window-cache.ts";

export type Records = FleetRecords & Pick<Runs, "view" | "history" | "failureLog">;

/** What can be told with no worker and no way to a cluster. */
export function createRecords(parts: Omit<Reading, "outlookOf">, outlookOf = windowCache(parts)): Records {
  const { config, database, clock } = parts;
  const context = { config, database, clock, outlookOf };
  return {
    view: (runId) => readView(context, runId),
    ticket: (ticketId) => readTicketView(context, ticketId),
    status: async (typed) =>
      fleetStatus(context, typed === undefined ? Object.keys(config.clusters) : [findCluster(config, typed).name]),
    async windows(typed, at = clock.now()) {
      const cluster = findCluster(config, typed);
      return calendarOf(cluster, await exceptionsOf(database, cluster.name), at);
    },
    history: async (typed, limit = 20) =>
      (await runsOf(database, findCluster(config, typed).name, limit)).map(summaryOf),
    audit: (query = {}) => audit(context, query),
    changeRecord: (runId, upTo) => changeRecord(context, runId, upTo),
    counts: () => fleetCounts(context),
    async failureLog(runId, eventId) {
      const log = await readFailureLog(database, runId, eventId);
      if (log === undefined) throw new UpkeelError("unknown-failure", `Run ${runId} has no failure ${eventId}.`);
      return log;
    },
  };
}
