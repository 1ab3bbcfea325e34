import { explain, UpkeelError } from "../runtime/errors.ts";
import { openTickets, readTicket, stoppedGroupsBehind, type Ticket } from "../store/tickets.ts";
import { personOf, reasonIn } from "./access.ts";
import type { Context } from "./context.ts";
import type { TicketClick } from "./control.ts";
import { advanceGroup, stopGroup } from "./rings.ts";
import { lapsedAmong } from "./standing.ts";
import { authoriseTicket, configsOf, ticketActions, ticketExpiry, ticketToken } from "./ticket-access.ts";
import type { TicketAction } from "./ticket-view.ts";
import { approveTicket, moveTicket, type TicketMove } from "./tickets.ts";
import { LABELS, TICKET_STANDINGS } from "./wording.ts";

/** What the passing of time does to a ticket. */
function dueMove(context: Context, ticket: Ticket): TicketMove | undefined {
  const { state, details, nudged, requestedAt } = ticket;
  const now = context.clock.now();
  if (state === "active" && details.kind !== "group" && now >= details.end) {
    return { ticket: { ...ticket, state: "over" }, events: [] };
  }
  if (state !== "needs-approval") return undefined;
  if (now >= ticketExpiry(ticket)) return { ticket: { ...ticket, state: "expired" }, events: [{ kind: "expired" }] };
  const isDue = !nudged && configsOf(context, ticket).some(({ nudgeAfterMs }) => now >= requestedAt + nudgeAfterMs);
  return isDue ? { ticket: { ...ticket, nudged: true }, events: [{ kind: "nudge" }] } : undefined;
}

async function catchUp(context: Context, ticket: Ticket): Promise<void> {
  if (dueMove(context, ticket)) await moveTicket(context, ticket.id, (locked) => dueMove(context, locked));
}

/** Expires, nudges and closes tickets, and moves groups on. */
export async function tendTickets(context: Context): Promise<void> {
  const { database } = context;
  for (const ticket of [...(await openTickets(database)), ...(await stoppedGroupsBehind(database))]) {
    const { id, state, details } = ticket;
    const work =
      state !== "needs-approval" && details.kind === "group"
        ? moveTicket(context, id, (locked, tx) => advanceGroup(context, tx, locked))
        : catchUp(context, ticket);
    await work.catch((error) =>
      context.log.warn({ ticket: id }, `could not look after the request: ${explain(error)}`),
    );
  }
}

function requireOffered(ticket: Ticket, action: TicketAction, token: string): void {
  if (token === ticketToken(ticket) && ticketActions(ticket).includes(action)) return;
  const standing = `Request ${ticket.id} ${TICKET_STANDINGS[ticket.state]}.`;
  throw new UpkeelError("stale", `${LABELS[action]} changed nothing, because that view is out of date. ${standing}`);
}

export async function admitToTicket(context: Context, action: TicketAction, click: TicketClick): Promise<Ticket> {
  // A request is dead after its time whether or not a worker has been there to say so.
  await catchUp(context, await readTicket(context.database, click.ticketId));
  const ticket = await readTicket(context.database, click.ticketId);
  requireOffered(ticket, action, click.token);
  await authoriseTicket(context, ticket, action, click.actor);
  return ticket;
}

export async function actOnTicket(context: Context, action: TicketAction, click: TicketClick): Promise<void> {
  const reason = reasonIn(click.reason);
  const seen = await admitToTicket(context, action, click);
  const given = action === "approve" ? seen.approvedBy : [];
  const lapsed = await lapsedAmong(context, configsOf(context, seen), given, seen.requester);
  const by = await personOf(context, click.actor);
  await moveTicket(context, click.ticketId, async (ticket, tx) => {
    requireOffered(ticket, action, click.token);
    if (action === "approve") return approveTicket(context, ticket, by, reason, lapsed);
    const [state, kind] =
      action === "reject" ? (["rejected", "rejected"] as const) : (["cancelled", "cancel-asked"] as const);
    const runIds = await stopGroup(context, tx, ticket, `Request ${ticket.id}, which started this run, was cancelled.`);
    return { ticket: { ...ticket, state }, events: [{ kind, by, text: reason, reason }], runIds };
  });
}
