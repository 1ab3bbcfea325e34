import type { ClusterConfig } from "../config/config.ts";
import type { Ticket } from "../store/tickets.ts";
import { isSame, refuseOwn, requireApprover, requireBreakGlass } from "./access.ts";
import { type Context, configOf } from "./context.ts";
import { ANSWER_WITHIN_MS } from "./life.ts";
import type { Actor } from "./runs.ts";
import type { TicketAction } from "./ticket-view.ts";

/** As with runs, the key tells a new database's ticket from an old one's card. */
export const ticketToken = ({ key, state }: Ticket): string => `${key}.${state}`;

export function ticketActions({ state, details }: Ticket): TicketAction[] {
  if (state === "needs-approval") return ["approve", "reject", "cancel"];
  return state === "active" && details.kind !== "freeze" ? ["cancel"] : [];
}

export const ticketExpiry = ({ requestedAt, details }: Ticket): number =>
  Math.min(requestedAt + ANSWER_WITHIN_MS, details.kind === "group" ? Infinity : details.end);

/** A group needs as many as its strictest cluster. */
export const approvalsFor = (clusters: readonly ClusterConfig[]): number =>
  Math.max(1, ...clusters.map(({ approvals }) => approvals));

/** The clusters that are still in upkeel.yaml. */
export const configsOf = (
  { config }: Pick<Context, "config">,
  { clusters }: Pick<Ticket, "clusters">,
): ClusterConfig[] => clusters.flatMap((name) => config.clusters[name] ?? []);

/** Every one of the ticket's clusters has to admit the person. */
export async function authoriseTicket(context: Context, ticket: Ticket, action: TicketAction, actor: Actor) {
  const own = isSame(ticket.requester, actor);
  if (action === "cancel" && own && actor.via === "slack") return;
  for (const name of ticket.clusters) {
    if (actor.via === "cli") {
      requireBreakGlass(action === "approve" ? configOf(context, name) : context.config.clusters[name], actor);
      continue;
    }
    const cluster = configOf(context, name);
    if (action === "approve" && own) refuseOwn(cluster);
    await requireApprover(context, cluster, action, actor.id);
  }
}
