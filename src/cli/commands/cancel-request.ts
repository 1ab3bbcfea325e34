import type { TicketView } from "../../runs/ticket-view.ts";
import { TICKET_STANDINGS, utcTime } from "../../runs/wording.ts";
import { UpkeelError } from "../../runtime/errors.ts";
import type { Glass } from "../break-glass.ts";
import { report } from "../terminal.ts";

const subjectOf = (ticket: TicketView): string =>
  ticket.kind === "group"
    ? `the newest patch on the group ${ticket.group}`
    : `a ${ticket.kind} on ${ticket.cluster} from ${utcTime(ticket.start)} to ${utcTime(ticket.end)}`;

/** Calls off a one-off window or a group. */
export async function cancelRequest({ runs, actor, terminal, options, say, confirm }: Glass, id: number) {
  const ticket = await runs.ticket(id);
  const standing = `Request ${id}, for ${subjectOf(ticket)}, ${TICKET_STANDINGS[ticket.state]}.`;
  if (!ticket.actions.includes("cancel")) {
    const isFrozen = ticket.kind === "freeze" && ticket.state === "active";
    throw new UpkeelError("stale", `Nothing was cancelled. ${standing}`, {
      fix: isFrozen ? `Lift it with \`upkeel unfreeze ${ticket.cluster}\`.` : undefined,
    });
  }
  const click = { ticketId: id, token: ticket.token, actor };
  await runs.checkTicket("cancel", click);
  say(standing);
  await confirm(`Cancel request ${id}?`);
  const cancelled = await runs.actOnTicket("cancel", click);
  report(terminal, options, cancelled, [`Request ${id} ${TICKET_STANDINGS[cancelled.state]}.`]);
  return 0;
}
