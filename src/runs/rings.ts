import { isOlder } from "../facts/version.ts";
import { addApproval } from "../store/approvals.ts";
import type { Queryable } from "../store/database.ts";
import { readTicketPlan } from "../store/plans.ts";
import { hasEnded, UNDER_WAY } from "../store/run-state.ts";
import { holderOf, lastChangeOf, lockRun, type Run, runsWithFailures } from "../store/runs.ts";
import { safeText } from "../store/safe.ts";
import type { Member, Ticket } from "../store/tickets.ts";
import { applyMove } from "./apply.ts";
import { type Context, configOf } from "./context.ts";
import { after, pause, to } from "./life.ts";
import { promotionHold } from "./promotion.ts";
import { createRun, newKey } from "./request.ts";
import type { TicketMove } from "./tickets.ts";
import { nameOf, STANDINGS } from "./wording.ts";

const membersOf = ({ details }: Ticket): Member[] => (details.kind === "group" ? details.members : []);

const isDone = ({ plan, state }: Member): boolean => !plan || state === "succeeded";

/** Pauses the upgrades that a group has under way, each at its next safe point, and returns their ids. */
export async function stopGroup(context: Context, tx: Queryable, ticket: Ticket, why: string): Promise<number[]> {
  const stopped: number[] = [];
  for (const id of membersOf(ticket).flatMap(({ runId }) => runId ?? [])) {
    const run = await lockRun(tx, id);
    const { later, stop } = run.course;
    if (!UNDER_WAY.includes(run.state) || later.length || stop === "cancel" || stop === "pause") continue;
    await applyMove(context, tx, run, after({ kind: "pause-asked", text: why }, pause(run)));
    stopped.push(id);
  }
  return stopped;
}

/** Makes a run of the plan that was approved. It is reviewed before it is staged, since it may be days old. */
async function startRun(context: Context, tx: Queryable, ticket: Ticket, name: string, hash: string): Promise<Run> {
  const { id: ticketId, details, requester, reason, approvedBy } = ticket;
  const now = context.clock.now();
  const origin = { key: newKey(now), requester, reason, requestedAt: now };
  const run = await createRun(tx, configOf(context, name), await readTicketPlan(tx, ticketId, name), origin);
  for (const person of approvedBy) {
    await addApproval(tx, run.id, now, {
      round: 1,
      person,
      serial: 0,
      planHash: hash,
      decisive: person === approvedBy.at(-1),
    });
  }
  const group = { ticketId, name: details.kind === "group" ? details.group : "" };
  const text = `With request ${ticketId} for the group ${group.name}, by ${approvedBy.map(nameOf).join(", ")}.`;
  const course = { ...run.course, round: 1, occasion: "start" as const, group };
  return applyMove(context, tx, run, to("staging", course, { kind: "approved", text }));
}

/** What becomes of a member whose ring's turn has come: it starts, waits with a note, or halts the group. */
async function takeTurn(context: Context, tx: Queryable, ticket: Ticket, member: Member): Promise<Member | string> {
  const { cluster, plan } = member;
  const config = context.config.clusters[cluster];
  if (!config || !plan) return `${cluster} is no longer in upkeel.yaml.`;
  const holder = await holderOf(tx, cluster);
  if (holder) return { ...member, note: `Waiting for run ${holder.id}, which holds the cluster.` };
  const last = await lastChangeOf(tx, cluster);
  if (last?.state === "succeeded" && (last.finishedAt ?? 0) >= ticket.requestedAt && !isOlder(last.to, plan.to)) {
    return { ...member, state: "succeeded", note: `Run ${last.id} has taken it to ${last.to} meanwhile.` };
  }
  const hold = await promotionHold(tx, config, plan.to, context.clock.now());
  if (!hold) {
    const { id, state } = await startRun(context, tx, ticket, cluster, plan.hash);
    return { ...member, runId: id, state, note: undefined };
  }
  const { summary, fix } = hold.finding;
  return hold.soaking ? { ...member, note: `${summary} ${fix}` } : summary;
}

/** A failure counts even once it has been retried, so the halt does not depend on when a worker looks. */
function troubleIn({ run, failed }: { run: Run; failed: boolean }): string | undefined {
  const subject = `Run ${run.id} on ${run.cluster}`;
  if (failed) return `${subject} has failed.`;
  if (run.course.later.length) return `${subject} is being undone.`;
  return hasEnded(run.state) && run.state !== "succeeded" ? `${subject} ${STANDINGS[run.state]}.` : undefined;
}

/** Moves a group on from stored state alone, so any replica can at any time. The caller holds the ticket's row. */
export async function advanceGroup(context: Context, tx: Queryable, stored: Ticket): Promise<TicketMove | undefined> {
  const { details } = stored;
  if (details.kind !== "group") return undefined;
  const runs = await runsWithFailures(
    tx,
    details.members.flatMap(({ runId }) => runId ?? []),
  );
  const states = new Map(runs.map(({ run }) => [run.id, run.state]));
  const members = details.members.map((member) =>
    member.runId ? { ...member, state: states.get(member.runId) } : member,
  );
  const ticket = { ...stored, details: { ...details, members } };
  // Its card still follows the runs that it began.
  if (stored.state !== "active") return { ticket, events: [] };

  let trouble = runs.map(troubleIn).find(Boolean);
  const ring = members.find((member) => !isDone(member))?.ring;
  const runIds: number[] = [];
  for (const [index, member] of members.entries()) {
    if (trouble || member.ring !== ring || member.runId || isDone(member)) continue;
    const next = await takeTurn(context, tx, ticket, member);
    if (typeof next === "string") trouble = next;
    else members[index] = next;
    if (typeof next !== "string" && next.runId) runIds.push(next.runId);
  }

  if (trouble) {
    runIds.push(...(await stopGroup(context, tx, ticket, `The group ${details.group} has halted. ${trouble}`)));
    return { ticket: { ...ticket, state: "halted" }, events: [{ kind: "halted", text: trouble }], runIds };
  }
  if (members.every(isDone)) return { ticket: { ...ticket, state: "over" }, events: [{ kind: "succeeded" }] };
  const gist = (list: Member[]) => JSON.stringify(list.map(({ state, note }) => [state, note && safeText(note)]));
  return gist(members) === gist(details.members) ? undefined : { ticket, events: [], runIds };
}
