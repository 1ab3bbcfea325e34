import type { Inspection } from "../inspect/cluster.ts";
import type { Queryable } from "../store/database.ts";
import { ticketEventsOf } from "../store/events.ts";
import { readTicketPlan } from "../store/plans.ts";
import { beginSnapshot, readRun } from "../store/runs.ts";
import { pastDurations } from "../store/steps.ts";
import { exceptionsOf, readTicket, type Ticket } from "../store/tickets.ts";
import type { Reading } from "./context.ts";
import { forecast, outlineOf } from "./outline.ts";
import { summaryOf } from "./read-view.ts";
import { approvalsFor, configsOf, ticketActions, ticketExpiry, ticketToken } from "./ticket-access.ts";
import type { FreezeDetails, GroupDetails, MemberView, TicketView, WindowDetails } from "./ticket-view.ts";
import type { Outline } from "./view.ts";

/** Its timing is for the cluster's next window, whatever the rings before it take. */
export async function memberOutline(
  context: Reading,
  db: Queryable,
  cluster: string,
  inspection: Inspection,
): Promise<Outline> {
  const { window, now } = context.outlookOf({ cluster, exceptions: await exceptionsOf(db, cluster) });
  const execution = { plan: inspection.plan, progress: new Map() };
  return { ...outlineOf(inspection, window), ...forecast(execution, await pastDurations(db, cluster), window, now) };
}

async function detailsOf(
  context: Reading,
  tx: Queryable,
  { id, clusters, details }: Ticket,
): Promise<WindowDetails | FreezeDetails | GroupDetails> {
  if (details.kind !== "group") return { ...details, cluster: clusters.join() };
  const members: MemberView[] = [];
  for (const { cluster, ring, plan, runId, note } of details.members) {
    const outline = plan && (await memberOutline(context, tx, cluster, await readTicketPlan(tx, id, cluster)));
    members.push({ cluster, ring, outline, run: runId ? summaryOf(await readRun(tx, runId)) : undefined, note });
  }
  return { ...details, members };
}

export const readTicketView = (context: Reading, ticketId: number): Promise<TicketView> =>
  context.database.transaction(async (tx) => {
    await beginSnapshot(tx);
    const ticket = await readTicket(tx, ticketId);
    const { id, channel, state, requester, reason, requestedAt, revision, approvedBy } = ticket;
    const configs = configsOf(context, ticket);
    const approvers = [...new Set(configs.flatMap((cluster) => cluster.approvers))];
    const approval = { needed: approvalsFor(configs), given: approvedBy, approvers, expiresAt: ticketExpiry(ticket) };
    return {
      ...(await detailsOf(context, tx, ticket)),
      ...{ id, channel, state, requester, reason, requestedAt, revision, approvedBy },
      token: ticketToken(ticket),
      actions: ticketActions(ticket),
      approval: state === "needs-approval" ? approval : undefined,
      notify: [...new Set(configs.flatMap(({ notify }) => notify))],
      events: await ticketEventsOf(tx, id),
    };
  });
