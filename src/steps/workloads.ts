import type { Gate, StepContext } from "../engine/handler.ts";
import { ownerKey, type Pod, podName } from "../facts/pod.ts";
import { shortfall } from "../facts/workload.ts";
import { listPods } from "../kube/pods.ts";
import type { Plan } from "../planning/plan.ts";
import { MINUTE, SECOND } from "../runtime/clock.ts";
import { NotYet } from "../runtime/wait.ts";
import { listed } from "../runtime/words.ts";
import { type Baseline, baselineOf } from "./baseline.ts";
import { movedBy } from "./drain.ts";
import type { Site } from "./site.ts";

export const wasHealthy = ({ shortfalls, restless }: Baseline, pod: Pod): boolean =>
  shortfalls.get(ownerKey(pod)) === 0 && !restless.has(ownerKey(pod));

/** A swap, or a gap in the API, may cost a sound pod this many restarts. */
const FORGIVEN = 2;
/** One that has had more has to run this long before it counts as running. */
const PROBATION = 2 * MINUTE;

/** Whether a pod is crashing, even if it is caught between two crashes. */
export function isFlapping(context: StepContext, pod: Pod): boolean {
  const since = pod.restarts - (baselineOf(context).restarts.get(ownerKey(pod)) ?? 0);
  const onProbation = since > FORGIVEN && (pod.restartedAt ?? 0) > context.clock.now() - PROBATION;
  return onProbation || !!pod.trouble?.startsWith("CrashLoopBackOff");
}

export const describePod = (pod: Pod): string =>
  `${podName(pod)} (${pod.trouble ?? (pod.ready ? `running, after ${pod.restarts} restarts` : "not ready")})`;

/** The node's DaemonSet pods, such as its network plugin, that are down or crashing although their DaemonSet was whole. */
export async function newlyBrokenDaemons(site: Site, context: StepContext): Promise<NotYet | undefined> {
  const broken = (await listPods(site.api, context.step.target)).filter(
    (pod) =>
      pod.owner?.kind === "DaemonSet" &&
      wasHealthy(baselineOf(context), pod) &&
      (!pod.ready || isFlapping(context, pod)),
  );
  return broken.length ? new NotYet(listed(broken.map(describePod), 3)) : undefined;
}

/** The owner of each pod on a node that a restore went on without. The snapshot has those pods, and nothing runs them. */
async function strandedOwners(site: Site, { controlPlanes, workers }: Plan): Promise<string[]> {
  const planned = new Set([...controlPlanes, ...workers]);
  return (await listPods(site.api))
    .filter(({ node, finished }) => node && !planned.has(node) && !finished)
    .map(ownerKey);
}

/** The workloads, of those named or of all, that are further from whole than they were. */
export async function worseThanBefore(
  site: Site,
  context: StepContext,
  among?: readonly string[],
): Promise<NotYet | undefined> {
  const { shortfalls } = baselineOf(context);
  const named = among && new Set(among);
  const workloads = (await site.view.workloads()).filter(({ key }) => named?.has(key) ?? true);
  const stranded = context.plan.purpose === "restore" ? await strandedOwners(site, context.plan) : [];
  const allowance = (key: string): number =>
    (shortfalls.get(key) ?? Infinity) + stranded.filter((owner) => owner === key).length;
  const worse = workloads.filter((workload) => shortfall(workload) > allowance(workload.key));
  const said = worse.map(({ key, ready, desired }) => `${key} has ${ready} of ${desired} ready`);
  return said.length ? new NotYet(listed(said, 3)) : undefined;
}

/** Passes when the workloads that the node's drain moved are as whole as they were. */
export const workloadGate =
  (site: Site): Gate =>
  async (context) => {
    const moved = movedBy(context);
    if (!moved.length) return;
    const wait = { what: `the pods moved from ${context.step.target}`, timeoutMs: 10 * MINUTE, everyMs: SECOND / 4 };
    await context.wait(wait, () => worseThanBefore(site, context, moved));
  };
