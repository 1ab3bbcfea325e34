import type { Backlog } from "../../store/messages.ts";
import type { Desk } from "../exchange.ts";
import { messagesOf } from "../views/thread.ts";
import { ticketMessages } from "../views/ticket.ts";

/** What Slack should show of a run or a ticket. `size` counts the nodes or clusters that had to be read for it. */
export async function render({ config, runs }: Pick<Desk, "config" | "runs">, { runId, ticket }: Backlog) {
  if (ticket) {
    const view = await runs.ticket(runId);
    return { view, messages: ticketMessages(view), size: view.kind === "group" ? view.members.length : 0 };
  }
  const view = await runs.view(runId);
  const approvers = config.clusters[view.cluster]?.approvers ?? [];
  return { view, messages: messagesOf(view, approvers), size: view.workers.length };
}
