import { hasCode } from "../runtime/errors.ts";
import { approvalsOf } from "../store/approvals.ts";
import { liveRuns } from "../store/runs.ts";
import { openTickets } from "../store/tickets.ts";
import { authorise, isSame } from "./access.ts";
import type { Context } from "./context.ts";
import type { Waiting } from "./control.ts";
import { authoriseTicket, ticketExpiry } from "./ticket-access.ts";

const isAllowed = (check: Promise<void>): Promise<boolean> =>
  check.then(
    () => true,
    (error) => (hasCode(error, "forbidden") || hasCode(error, "unknown-cluster") ? false : Promise.reject(error)),
  );

/** Asks the rules that a click would meet, so that the list and the buttons cannot disagree. */
export async function waitingOn(outer: Context, userId: string): Promise<Waiting[]> {
  const { database, clock } = outer;
  const reader = { via: "slack", id: userId } as const;
  const groups = new Map<string, Promise<readonly string[]>>();
  const groupMembers = (id: string) => {
    const members = groups.get(id) ?? outer.groupMembers(id);
    groups.set(id, members);
    return members;
  };
  const context = { ...outer, groupMembers };
  const found: Waiting[] = [];

  for (const run of await liveRuns(database)) {
    const { id, cluster, channel, state, course } = run;
    if (state !== "needs-approval" && state !== "paused" && state !== "failed") continue;
    if (course.asking && clock.now() >= course.asking.expiresAt) continue;
    if (!(await isAllowed(authorise(context, run, course.asking ? "approve" : "resume", reader)))) continue;
    const given = course.asking ? await approvalsOf(database, id) : [];
    if (given.some(({ round, person }) => round === course.round && isSame(person, reader))) continue;
    found.push({ id, kind: "run", subject: cluster, channel, state });
  }
  for (const ticket of await openTickets(database)) {
    const { id, details, channel, state, clusters, approvedBy } = ticket;
    if (state !== "needs-approval" || details.kind === "freeze" || clock.now() >= ticketExpiry(ticket)) continue;
    if (approvedBy.some((person) => isSame(person, reader))) continue;
    if (!(await isAllowed(authoriseTicket(context, ticket, "approve", reader)))) continue;
    found.push({
      id,
      kind: details.kind,
      subject: details.kind === "group" ? details.group : clusters.join(),
      channel,
      state,
    });
  }
  return found.sort((a, b) => a.id - b.id);
}
