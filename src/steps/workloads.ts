import { z } from "zod";
import type { Gate, StepContext } from "../engine/handler.ts";
import { PATIENCE } from "../engine/step.ts";
import { ownerKey, type Pod, podName } from "../facts/pod.ts";
import { shortfall } from "../facts/workload.ts";
import { listPods } from "../kube/pods.ts";
import { listWorkloads } from "../kube/workloads.ts";
import type { Plan } from "../planning/plan.ts";
import { MINUTE, SECOND } from "../runtime/clock.ts";
import { NotYet } from "../runtime/wait.ts";
import { listed } from "../runtime/words.ts";
import { movedBy } from "./drain.ts";
import type { Site } from "./site.ts";

/** How things stood before. What was broken then, or did not exist, fails no gate. */
const baselineSchema = z.object({
  /** Each workload, and how many pods it was short of. Not a map: what is stored under a key like `…-secret` is redacted. */
  shortfalls: z.array(z.tuple([z.string(), z.number()])).transform((entries) => new Map(entries)),
  /** The workloads whose pods had restarted lately. */
  restless: z.array(z.string()).transform((keys) => new Set(keys)),
});

type Baseline = z.infer<typeof baselineSchema>;

const parsed = new WeakMap<object, Baseline>();

export function baselineOf({ outputOf, plan }: StepContext): Baseline {
  const output = outputOf("baseline", plan.cluster.name);
  if (!output || typeof output !== "object") return { shortfalls: new Map(), restless: new Set() };
  const baseline = parsed.get(output) ?? baselineSchema.parse(output);
  parsed.set(output, baseline);
  return baseline;
}

const LATELY = 15 * MINUTE;

export const baseline =
  (site: Site): Gate =>
  async (context) => {
    // After a restore every status is the snapshot's, so that plan brings the upgrade's baseline along.
    const { given } = context.step.params;
    if (given !== undefined) return context.keep(given);
    const wait = { what: "the API", timeoutMs: PATIENCE, everyMs: SECOND };
    const [workloads, pods] = await context.wait(wait, () =>
      Promise.all([listWorkloads(site.api), listPods(site.api)]),
    );
    const restless = pods.filter(({ restartedAt = 0 }) => restartedAt > context.clock.now() - LATELY);
    await context.keep({
      shortfalls: workloads.map((workload) => [workload.key, shortfall(workload)]),
      restless: [...new Set(restless.map(ownerKey))],
    });
  };

const describePod = (pod: Pod): string => `${podName(pod)} (${pod.trouble ?? "not ready"})`;

/** The node's DaemonSet pods, such as its network plugin, that are not ready although their DaemonSet was whole. */
export async function newlyBrokenDaemons(site: Site, context: StepContext): Promise<NotYet | undefined> {
  const { shortfalls, restless } = baselineOf(context);
  const broken = (await listPods(site.api, context.step.target)).filter(
    (pod) =>
      pod.owner?.kind === "DaemonSet" &&
      !pod.ready &&
      shortfalls.get(ownerKey(pod)) === 0 &&
      !restless.has(ownerKey(pod)),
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
  const workloads = (await listWorkloads(site.api)).filter(({ key }) => among?.includes(key) ?? true);
  const stranded = context.plan.purpose === "restore" ? await strandedOwners(site, context.plan) : [];
  const allowance = (key: string): number =>
    (shortfalls.get(key) ?? Infinity) + stranded.filter((owner) => owner === key).length;
  const worse = workloads.filter((workload) => shortfall(workload) > allowance(workload.key));
  return worse.length
    ? new NotYet(
        listed(
          worse.map(({ key, ready, desired }) => `${key} has ${ready} of ${desired} ready`),
          3,
        ),
      )
    : undefined;
}

/** Passes when the workloads that the node's drain moved are as whole as they were. */
export const workloadGate =
  (site: Site): Gate =>
  async (context) => {
    const moved = movedBy(context);
    if (!moved.length) return;
    const wait = { what: `the pods moved from ${context.step.target}`, timeoutMs: 10 * MINUTE, everyMs: SECOND };
    await context.wait(wait, () => worseThanBefore(site, context, moved));
  };
