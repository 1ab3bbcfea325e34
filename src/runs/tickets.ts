import { randomBytes } from "node:crypto";
import { UpkeelError } from "../runtime/errors.ts";
import type { Queryable } from "../store/database.ts";
import type { NewEvent, Person } from "../store/events.ts";
import { touchHolders } from "../store/runs.ts";
import { insertTicket, lockTicket, type NewTicket, type Ticket, updateTicket } from "../store/tickets.ts";
import { isSame } from "./access.ts";
import type { Context } from "./context.ts";
import { record } from "./recording.ts";
import { describeLapsed, without } from "./standing.ts";
import { approvalsFor, configsOf } from "./ticket-access.ts";
import { describeFreeze } from "./wording.ts";

/** Where a ticket goes next. */
export interface TicketMove {
  ticket: Ticket;
  events: NewEvent[];
  /** The runs that were changed with it. */
  runIds?: number[];
}

/** Returns the ids of all that has changed. The caller holds the ticket's row. */
async function applyTicketMove(context: Context, tx: Queryable, { ticket, events, runIds = [] }: TicketMove) {
  const { id, clusters, details } = await updateTicket(tx, ticket);
  const isGroup = details.kind === "group";
  const planHash = isGroup ? details.members.flatMap(({ plan }) => plan?.hash ?? []).join(" ") : undefined;
  const title = `Request ${id} for ${isGroup ? `the group ${details.group}` : `a ${details.kind} on ${clusters}`}`;
  await record(context, tx, { subject: { kind: "ticket", id }, clusters, title, planHash }, events);
  // A run's card says when it starts, which a window or a freeze may have changed.
  return [id, ...runIds, ...(isGroup ? [] : await touchHolders(tx, clusters))];
}

async function commit(context: Context, work: (tx: Queryable) => Promise<TicketMove | undefined>): Promise<number[]> {
  const ids = await context.database.transaction(async (tx) => {
    const move = await work(tx);
    return move ? applyTicketMove(context, tx, move) : [];
  });
  for (const id of ids) context.changed(id);
  return ids;
}

/** Decides on the ticket as it is while nobody else can change it. Returns whether it moved. */
export async function moveTicket(
  context: Context,
  id: number,
  decide: (ticket: Ticket, tx: Queryable) => Promise<TicketMove | undefined> | TicketMove | undefined,
): Promise<boolean> {
  return (await commit(context, async (tx) => decide(await lockTicket(tx, id), tx))).length > 0;
}

export function approveTicket(
  context: Context,
  ticket: Ticket,
  by: Person,
  reason = "",
  lapsed: readonly Person[] = [],
): TicketMove {
  const given = without(ticket.approvedBy, lapsed);
  if (given.some((person) => isSame(person, by))) {
    throw new UpkeelError("stale", "You have approved this already.", { fix: "It is waiting for another approver." });
  }
  const approvedBy = [...given, by];
  const decisive = by.via === "cli" || approvedBy.length >= approvalsFor(configsOf(context, ticket));
  const beats = ticket.details.kind === "window" ? ticket.details.beats : [];
  const text = [reason, describeLapsed(lapsed), ...beats.map((freeze) => `It beats ${describeFreeze(freeze)}`)]
    .filter(Boolean)
    .join("\n");
  return {
    ticket: { ...ticket, approvedBy, state: decisive ? "active" : ticket.state },
    events: [{ kind: "approved", by, text, reason, overrode: beats.length ? "freeze" : undefined }],
  };
}

/** Stores a ticket and returns its id. A freeze needs no approval, and break-glass is its own. */
export async function openTicket(
  context: Context,
  asked: Omit<NewTicket, "key" | "requestedAt" | "state">,
  storeWith?: (tx: Queryable, id: number) => Promise<void>,
): Promise<number> {
  const { requester: by, reason, details } = asked;
  const origin = { key: randomBytes(6).toString("hex"), requestedAt: context.clock.now() };
  const [id = 0] = await commit(context, async (tx) => {
    const isFreeze = details.kind === "freeze";
    const ticket = await insertTicket(tx, { ...asked, ...origin, state: isFreeze ? "active" : "needs-approval" });
    await storeWith?.(tx, ticket.id);
    const opened: NewEvent = { kind: isFreeze ? "froze" : "requested", by, text: reason, reason };
    const move = by.via === "cli" && !isFreeze ? approveTicket(context, ticket, by) : { ticket, events: [] };
    return { ...move, events: [opened, ...move.events] };
  });
  return id;
}
