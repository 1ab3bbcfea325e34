import { randomBytes } from "node:crypto";
import { DateTime } from "luxon";
import type { ClusterConfig } from "../config/config.ts";
import { findCluster } from "../config/find-cluster.ts";
import { parseWanted } from "../facts/version.ts";
import type { Inspection } from "../inspect/cluster.ts";
import { planHash } from "../planning/plan.ts";
import { UpkeelError } from "../runtime/errors.ts";
import type { Queryable } from "../store/database.ts";
import { addPlan } from "../store/plans.ts";
import { insertRun, type NewRun, type Run } from "../store/runs.ts";
import { pastDurations } from "../store/steps.ts";
import { exceptionsOf } from "../store/tickets.ts";
import { hardBlockers } from "./acceptance.ts";
import { personOf, reasonIn, requireRequester } from "./access.ts";
import { announce, applyMove } from "./apply.ts";
import { approve } from "./approval.ts";
import { type Context, withCluster } from "./context.ts";
import { after, ask } from "./life.ts";
import { requireFree } from "./offers.ts";
import { previewOf } from "./outline.ts";
import { promotionHold } from "./promotion.ts";
import type { Actor, Request, Target } from "./runs.ts";
import type { Preview } from "./view.ts";

async function inspect(context: Context, cluster: ClusterConfig, version: string): Promise<Preview> {
  const wanted = parseWanted(version);
  const { database } = context;
  const { name } = cluster;
  const { plan, findings } = await withCluster(context.openCluster(cluster), (opened) => opened.inspect(wanted));
  const { window, now } = context.outlookOf({ cluster: name, exceptions: await exceptionsOf(database, name) });
  const hold = await promotionHold(database, cluster, plan.to, now);
  const all = hold ? [hold.finding, ...findings] : findings;
  return previewOf({ plan, findings: all }, window, now, await pastDurations(database, name));
}

export const newKey = (now: number): string =>
  `${DateTime.fromMillis(now, { zone: "utc", locale: "en" }).toFormat("yyyyMMdd-HHmmss")}-${randomBytes(4).toString("hex")}`;

export async function preview(context: Context, target: Target, actor: Actor): Promise<Preview> {
  const cluster = findCluster(context.config, target.cluster);
  await requireRequester(context, cluster, actor);
  return inspect(context, cluster, target.version);
}

/** Stores a run and its upgrade, and takes the cluster for it. */
export async function createRun(
  tx: Queryable,
  { name, channel }: ClusterConfig,
  inspection: Inspection,
  rest: Pick<NewRun, "key" | "requester" | "reason" | "requestedAt">,
): Promise<Run> {
  const { from, to } = inspection.plan;
  const course: Run["course"] = { upgrade: { purpose: "upgrade", serial: 0, revision: 1 }, later: [], round: 0 };
  const run = await insertRun(tx, { ...rest, cluster: name, channel, from, to, state: "needs-approval", course });
  if (!run) {
    await requireFree(tx, name);
    throw new UpkeelError("cluster-held", `Another run held ${name} until a moment ago.`, { fix: "Ask again." });
  }
  await addPlan(tx, run.id, 0, inspection);
  return run;
}

export async function request(context: Context, asked: Request, actor: Actor): Promise<Run | Preview> {
  const cluster = findCluster(context.config, asked.cluster);
  const reason = reasonIn(asked.reason);
  await requireRequester(context, cluster, actor);
  await requireFree(context.database, cluster.name);
  const found = await inspect(context, cluster, asked.version);
  if (hardBlockers(found.findings).length) return found;
  if (asked.shown && planHash(asked.shown) !== planHash(found.plan)) {
    throw new UpkeelError("stale", `The plan for ${cluster.name} changed after it was shown, so nothing was started.`, {
      fix: "Run the command again to see the new one.",
    });
  }

  const by = await personOf(context, actor);
  const now = context.clock.now();
  const run = await context.database.transaction(async (tx) => {
    const created = await createRun(tx, cluster, found, { key: newKey(now), requester: by, reason, requestedAt: now });
    const asking = ask(created.course, { leg: created.course.upgrade, askedBy: by, loses: [] }, now);
    const pending = { ...created, course: asking.course };
    const move = by.via === "cli" ? await approve(context, tx, pending, by, { acceptance: asked.acceptance }) : asking;
    return applyMove(context, tx, created, after({ kind: "requested", by, text: reason, reason }, move));
  });
  announce(context, run);
  return run;
}
