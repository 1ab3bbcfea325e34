import { liveRuns, touchHolders } from "../store/runs.ts";
import { openTickets } from "../store/tickets.ts";
import type { Context } from "./context.ts";
import { moveTicket } from "./tickets.ts";

/** Row by row, so that it never holds one while it waits for another. */
export async function redraw(context: Context, clusters: readonly string[]): Promise<void> {
  const { database } = context;
  for (const { cluster } of await liveRuns(database)) {
    if (!clusters.includes(cluster)) continue;
    for (const id of await touchHolders(database, [cluster])) context.changed(id);
  }
  for (const { id, clusters: own } of await openTickets(database)) {
    if (own.some((name) => clusters.includes(name)))
      await moveTicket(context, id, (ticket) => ({ ticket, events: [] }));
  }
}
