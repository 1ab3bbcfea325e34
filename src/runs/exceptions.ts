import { findCluster } from "../config/find-cluster.ts";
import { DAY, formatDuration, MINUTE } from "../runtime/clock.ts";
import { UpkeelError } from "../runtime/errors.ts";
import { exceptionsOf } from "../store/tickets.ts";
import { personOf, reasonIn, requireApprover, requireBreakGlass, requireRequester } from "./access.ts";
import { freezesWithin, timetableOf } from "./calendar.ts";
import type { Context } from "./context.ts";
import type { ChangeControl } from "./control.ts";
import type { Actor } from "./runs.ts";
import { moveTicket, openTicket } from "./tickets.ts";
import { describeFreeze, utcTime } from "./wording.ts";

const MOST_DAYS_AHEAD = 366;
const MOST_WINDOW_DAYS = 7;
/** A window asked for from "now" is a little late by the time it arrives. */
const GRACE = 5 * MINUTE;

type Asked<Name extends "freeze" | "unfreeze" | "requestWindow"> = Parameters<ChangeControl[Name]>[0];

function requireReason(typed: string, actor: Actor, what: string): string {
  const reason = reasonIn(typed) || (actor.via === "cli" ? actor.reason : "");
  if (reason) return reason;
  throw new UpkeelError("no-reason", `A ${what} needs a reason.`, { fix: "Add a few words on why." });
}

function requireAhead(at: number, earliest: number, what: string): void {
  if (at <= earliest) throw new UpkeelError("bad-time", `${what} ${utcTime(at)}, which has passed.`);
  if (at <= earliest + MOST_DAYS_AHEAD * DAY) return;
  throw new UpkeelError("bad-time", `${what} a time over the limit of ${MOST_DAYS_AHEAD} days from now.`);
}

export async function freeze(context: Context, asked: Asked<"freeze">, actor: Actor): Promise<number> {
  const cluster = findCluster(context.config, asked.cluster);
  await requireRequester(context, cluster, actor);
  const reason = requireReason(asked.reason, actor, "freeze");
  const requester = await personOf(context, actor);
  const start = context.clock.now();
  requireAhead(asked.until, start, "The freeze would end at");
  const details = { kind: "freeze", start, end: asked.until } as const;
  return openTicket(context, { clusters: [cluster.name], channel: cluster.channel, requester, reason, details });
}

export async function unfreeze(context: Context, asked: Asked<"unfreeze">, actor: Actor): Promise<number[]> {
  const cluster = findCluster(context.config, asked.cluster);
  const reason = reasonIn(asked.reason);
  if (actor.via === "cli") requireBreakGlass(cluster, actor);
  else await requireApprover(context, cluster, "unfreeze", actor.id);
  const by = await personOf(context, actor);
  const now = context.clock.now();
  const lifted: number[] = [];
  for (const { id, details } of await exceptionsOf(context.database, cluster.name)) {
    if (details.kind !== "freeze" || details.end <= now) continue;
    const events = [{ kind: "unfroze", by, text: reason, reason } as const];
    const moved = await moveTicket(context, id, (ticket) =>
      ticket.state === "active" ? { ticket: { ...ticket, state: "cancelled" }, events } : undefined,
    );
    if (moved) lifted.push(id);
  }
  if (lifted.length) return lifted;
  const [configured] = freezesWithin(timetableOf(cluster, []), now, now + 1);
  if (!configured) throw new UpkeelError("not-frozen", `${cluster.name} is not frozen.`);
  throw new UpkeelError("not-frozen", `Only upkeel.yaml freezes ${cluster.name}, with ${describeFreeze(configured)}`, {
    fix: "Take it out of the file, or ask for a one-off window inside it.",
  });
}

export async function requestWindow(context: Context, asked: Asked<"requestWindow">, actor: Actor): Promise<number> {
  const { start, durationMs } = asked;
  const cluster = findCluster(context.config, asked.cluster);
  await requireRequester(context, cluster, actor);
  const reason = requireReason(asked.reason, actor, "one-off window");
  if (!(durationMs >= MINUTE && durationMs <= MOST_WINDOW_DAYS * DAY)) {
    const limits = `from 1 minute to ${MOST_WINDOW_DAYS} days`;
    throw new UpkeelError(
      "bad-time",
      `A one-off window lasts ${limits}, and this one would last ${formatDuration(durationMs)}.`,
    );
  }
  const now = context.clock.now();
  const end = start + durationMs;
  requireAhead(start, now - GRACE, "The window would open at");
  requireAhead(end, Math.max(now, start), "The window would close at");
  // Fixed here and shown on the card, so that a freeze set afterwards is not beaten.
  const beats = freezesWithin(timetableOf(cluster, await exceptionsOf(context.database, cluster.name)), start, end);
  const details = { kind: "window", start, end, beats } as const;
  const requester = await personOf(context, actor);
  return openTicket(context, { clusters: [cluster.name], channel: cluster.channel, requester, reason, details });
}
