import { randomUUID } from "node:crypto";
import type { Clock } from "../../runtime/clock.ts";
import { Refusal } from "./refusal.ts";

export interface TicketRules {
  uses: number;
  lifeMs: number;
  errors: { unknown: string; usedUp: string; expired: string };
}

/** Ids that work a few times, for a while: a `trigger_id`, a `response_url`, a socket's address. */
export interface Tickets<T> {
  issue(value: T): string;
  redeem(id: string): T;
}

export function createTickets<T>(clock: Clock, { uses, lifeMs, errors }: TicketRules): Tickets<T> {
  const tickets = new Map<string, { value: T; left: number; expiresAt: number }>();
  return {
    issue(value) {
      const id = randomUUID();
      tickets.set(id, { value, left: uses, expiresAt: clock.now() + lifeMs });
      return id;
    },
    redeem(id) {
      const ticket = tickets.get(id);
      if (!ticket) throw new Refusal(errors.unknown);
      if (ticket.left === 0) throw new Refusal(errors.usedUp);
      if (clock.now() > ticket.expiresAt) throw new Refusal(errors.expired);
      ticket.left -= 1;
      return ticket.value;
    },
  };
}
