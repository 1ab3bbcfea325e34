import type { Finding } from "../checks/finding.ts";
import type { ClusterConfig } from "../config/config.ts";
import { compareVersions, isOlder } from "../facts/version.ts";
import { formatDuration } from "../runtime/clock.ts";
import type { Queryable } from "../store/database.ts";
import { eventsOf } from "../store/events.ts";
import { observationsOf } from "../store/observations.ts";
import { hasEnded } from "../store/run-state.ts";
import { changesOf } from "../store/runs.ts";
import { LOOK_AGAIN_AFTER } from "./survey.ts";
import { STANDINGS, utcTime } from "./wording.ts";

/** How long a look at a cluster vouches for it. */
const VOUCHES_FOR = 4 * LOOK_AGAIN_AFTER;

/** Why a version may not come to a cluster yet. With `soaking`, time alone should mend that. */
export interface Hold {
  finding: Finding;
  soaking?: boolean;
}

/** When a cluster had the version on every node. With no `until`, it still has. */
interface Stay {
  since: number;
  until?: number;
  /** `until` is only when the cluster was last seen. */
  unseen?: boolean;
}

async function staysOf(db: Queryable, cluster: string, version: string, now: number) {
  const changes = await changesOf(db, cluster);
  const index = changes.findLastIndex(({ to }) => compareVersions(to, version) === 0);
  const [run, next] = index < 0 ? [] : changes.slice(index);
  const seen = (await observationsOf(db, [cluster])).get(cluster)?.seen;
  const stays: Stay[] = [];

  const finishedAt = run?.finishedAt ?? 0;
  const wentBack = seen && seen.at > finishedAt && isOlder(seen.version, version);
  if (run?.state === "succeeded" && !wentBack) {
    const started = next && (await eventsOf(db, next.id)).find(({ kind }) => kind === "started");
    stays.push({ since: finishedAt, until: next && (started?.at ?? next.requestedAt) });
  }
  // For a cluster that came to the version by other means. What was seen during a run says nothing of how it ended.
  // What a run left behind without succeeding proves nothing: the version has to be seen to arrive after that.
  const vouchedAt = (run?.state === "succeeded" ? seen?.at : seen?.notWholeAt) ?? 0;
  const isSettled = !run || (hasEnded(run.state) && vouchedAt > finishedAt);
  if (seen?.wholeSince !== undefined && compareVersions(seen.version, version) === 0 && isSettled) {
    const unseen = now - seen.at > VOUCHES_FOR;
    stays.push({ since: Math.max(seen.wholeSince, finishedAt), until: unseen ? seen.at : undefined, unseen });
  }
  return { run, stays };
}

/** Undefined when the cluster has no `after`, or the version has soaked there. */
export async function promotionHold(
  db: Queryable,
  { name, after }: ClusterConfig,
  version: string,
  now: number,
): Promise<Hold | undefined> {
  if (!after) return undefined;
  const { cluster, soakMs } = after;
  const { run, stays } = await staysOf(db, cluster, version, now);
  if (stays.some(({ since, until = now }) => until - since >= soakMs)) return undefined;

  const rule = `${name} takes only a version that has run on ${cluster} for ${formatDuration(soakMs)}`;
  const blocker = (why: string, fix: string): Finding => ({
    id: "promotion",
    severity: "blocker",
    summary: `${rule}, and ${why}.`,
    fix,
  });
  const soaking = stays.find(({ until }) => until === undefined);
  if (soaking) {
    const readyAt = soaking.since + soakMs;
    const why = `${version} has been there since ${utcTime(soaking.since)}`;
    return { finding: blocker(why, `It has soaked at ${utcTime(readyAt)}.`), soaking: true };
  }
  const unseen = stays.find((stay) => stay.unseen)?.until;
  if (unseen) {
    const why = `upkeel last saw ${cluster} at ${utcTime(unseen)}`;
    return { finding: blocker(why, `Check that upkeel can reach ${cluster}.`), soaking: true };
  }
  const fix = `Upgrade ${cluster} to ${version} and let it soak, or ask for a version that has soaked there.`;
  if (stays.length) return { finding: blocker(`${version} did not stay there that long`, fix) };
  if (!run) return { finding: blocker(`upkeel has not seen ${version} there`, fix) };
  const isUndone = run.state === "succeeded" || (!hasEnded(run.state) && run.finishedAt !== undefined);
  const fate = isUndone ? "has been undone, or is about to be" : STANDINGS[run.state];
  const first = run.state === "abandoned" ? `If it is on every node, roll run ${run.id} back first. ` : "";
  return { finding: blocker(`run ${run.id}, which took ${version} there, ${fate}`, `${first}${fix}`) };
}
