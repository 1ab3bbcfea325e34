import pLimit from "p-limit";
import { blockersOf } from "../checks/finding.ts";
import type { ClusterConfig, Config } from "../config/config.ts";
import { didYouMean, quoted } from "../config/shapes.ts";
import { compareVersions, minorOf } from "../facts/version.ts";
import type { Inspection } from "../inspect/cluster.ts";
import { planHash } from "../planning/plan.ts";
import { explain, hasCode, UpkeelError } from "../runtime/errors.ts";
import { redact } from "../runtime/redact.ts";
import { addTicketPlan } from "../store/plans.ts";
import type { Member } from "../store/tickets.ts";
import { personOf, reasonIn, requireRequester } from "./access.ts";
import { type Context, configOf, withCluster } from "./context.ts";
import { requireFree } from "./offers.ts";
import { promotionHold } from "./promotion.ts";
import { memberOutline } from "./read-ticket.ts";
import type { Actor } from "./runs.ts";
import { noteOverview } from "./survey.ts";
import { approvalsFor } from "./ticket-access.ts";
import type { MemberView } from "./ticket-view.ts";
import { openTicket } from "./tickets.ts";

const INSPECTED_AT_ONCE = 4;

interface Candidate {
  config: ClusterConfig;
  ring: number;
  inspection?: Inspection;
  /** Why the group cannot be asked for. */
  fault?: string;
}

function findGroup({ groups }: Config, typed: string): [string, string[][]] {
  const wanted = typed.trim().toLowerCase();
  const names = Object.keys(groups);
  const found = Object.entries(groups).find(([name]) => name.toLowerCase() === wanted);
  if (found) return found;
  throw new UpkeelError("unknown-group", `There is no group named ${quoted(typed)}.`, {
    fix: names.length ? didYouMean(wanted, names) : "Add one under groups in upkeel.yaml.",
  });
}

async function inspectPatch(context: Context, candidate: Candidate): Promise<Candidate> {
  const { config } = candidate;
  try {
    await requireFree(context.database, config.name);
    const inspection = await withCluster(context.openCluster(config), async (cluster) => {
      const overview = await cluster.overview();
      await noteOverview(context, config.name, overview);
      return cluster.inspect({ minor: minorOf(overview.version) });
    });
    const blockers = blockersOf(inspection.findings).map(({ summary }) => summary);
    return { ...candidate, inspection, fault: blockers.join(" ") || undefined };
  } catch (error) {
    return hasCode(error, "up-to-date") ? candidate : { ...candidate, fault: redact(explain(error)) };
  }
}

/** A soak is waited for if the group itself will bring it about, or if it has begun on a cluster of the group. */
async function checkPromotion(context: Context, candidate: Candidate, all: readonly Candidate[]): Promise<Candidate> {
  const { config, inspection, fault } = candidate;
  if (!inspection || fault) return candidate;
  const { to } = inspection.plan;
  const hold = await promotionHold(context.database, config, to, context.clock.now());
  const ahead = all.find((other) => other.config.name === config.after?.cluster);
  const willSoak = ahead?.inspection ? compareVersions(ahead.inspection.plan.to, to) === 0 : ahead && hold?.soaking;
  return !hold || willSoak ? candidate : { ...candidate, fault: `${hold.finding.summary} ${hold.finding.fix}` };
}

/** Who is in a user group is known only to Slack, so this refuses only what can never be approved. */
function requireApprovable(group: string, clusters: readonly ClusterConfig[], actor: Actor): void {
  const lists = clusters.map(({ approvers }) => approvers).filter((ids) => !ids.some((id) => id.startsWith("S")));
  if (actor.via === "cli" || !lists[0]) return;
  const mayOwn = clusters.every(({ selfApprove }) => selfApprove);
  const able = lists[0].filter((id) => (mayOwn || id !== actor.id) && lists.every((ids) => ids.includes(id)));
  const needed = approvalsFor(clusters);
  if (able.length >= needed) return;
  throw new UpkeelError(
    "no-approvers",
    `The group ${group} needs approval from ${needed} who may approve every one of its clusters, and ${able.length} could give it.`,
    { fix: "Give its clusters approvers in common, or upgrade them one by one." },
  );
}

/** The new ticket's id, or every member if any is at fault. */
export async function requestGroup(
  context: Context,
  asked: { group: string; reason?: string },
  actor: Actor,
): Promise<number | MemberView[]> {
  const [group, rings] = findGroup(context.config, asked.group);
  const reason = reasonIn(asked.reason);
  const listed = rings.flatMap((names, ring) => names.map((name) => ({ config: configOf(context, name), ring })));
  for (const { config } of listed) await requireRequester(context, config, actor);
  const limit = pLimit(INSPECTED_AT_ONCE);
  const inspected = await Promise.all(listed.map((each) => limit(inspectPatch, context, each)));
  const all = await Promise.all(inspected.map((each) => limit(checkPromotion, context, each, inspected)));
  if (all.some(({ fault }) => fault)) {
    const viewOf = async ({ config: { name }, ring, inspection, fault }: Candidate) => {
      const outline = inspection && (await memberOutline(context, context.database, name, inspection));
      return { cluster: name, ring, outline, note: fault };
    };
    return Promise.all(all.map((each) => limit(viewOf, each)));
  }

  const due = all.flatMap(({ config, inspection }) => (inspection ? [{ config, inspection }] : []));
  if (!due.length) throw new UpkeelError("up-to-date", `Every cluster of ${group} has its newest patch already.`);
  const configs = due.map(({ config }) => config);
  requireApprovable(group, configs, actor);
  const members = all.map(
    ({ config, ring, inspection }): Member => ({
      cluster: config.name,
      ring,
      plan: inspection && { to: inspection.plan.to, hash: planHash(inspection.plan) },
      note: inspection ? undefined : "It has the newest patch already.",
    }),
  );
  const [shared, other] = new Set(configs.map(({ channel }) => channel));
  const ticket = {
    clusters: configs.map(({ name }) => name),
    channel: shared && !other ? shared : context.config.slack.channel,
    requester: await personOf(context, actor),
    reason,
    details: { kind: "group", group, members } as const,
  };
  return openTicket(context, ticket, async (tx, id) => {
    for (const { config, inspection } of due) await addTicketPlan(tx, id, config.name, inspection);
  });
}
