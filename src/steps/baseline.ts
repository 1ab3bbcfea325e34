import { z } from "zod";
import type { Gate, StepContext } from "../engine/handler.ts";
import { PATIENCE } from "../engine/step.ts";
import { ownerKey } from "../facts/pod.ts";
import { shortfall } from "../facts/workload.ts";
import { listPods } from "../kube/pods.ts";
import { readStorage } from "../kube/storage.ts";
import { listWorkloads } from "../kube/workloads.ts";
import { MINUTE, SECOND } from "../runtime/clock.ts";
import type { Site } from "./site.ts";
import { storageBaseline } from "./storage.ts";

/** Stored as pairs, not as a map: what is stored under a key like `…-secret` is redacted. */
const byWorkload = z
  .array(z.tuple([z.string(), z.number()]))
  .default([])
  .transform((entries) => new Map(entries));

/** How things stood before. What was broken then, or did not exist, fails no gate. */
const baselineSchema = z.object({
  /** How many pods each workload was short of. */
  shortfalls: byWorkload,
  /** The most that any of its pods had restarted, if one had. */
  restarts: byWorkload,
  /** The workloads whose pods had restarted lately. */
  restless: z
    .array(z.string())
    .default([])
    .transform((keys) => new Set(keys)),
});

export type Baseline = z.infer<typeof baselineSchema>;

const parsed = new WeakMap<object, Baseline>();

export function baselineOf({ outputOf, plan }: StepContext): Baseline {
  const output = outputOf("baseline", plan.cluster.name);
  if (!output || typeof output !== "object") return baselineSchema.parse({});
  const baseline = parsed.get(output) ?? baselineSchema.parse(output);
  parsed.set(output, baseline);
  return baseline;
}

const LATELY = 15 * MINUTE;

export const baseline =
  ({ api }: Site): Gate =>
  async (context) => {
    // After a restore every status is the snapshot's, so that plan brings the upgrade's baseline along.
    const { given } = context.step.params;
    if (given !== undefined) return context.keep(given);
    const wait = { what: "the API", timeoutMs: PATIENCE, everyMs: SECOND };
    const [workloads, pods, storage] = await context.wait(wait, () =>
      Promise.all([listWorkloads(api), listPods(api), readStorage(api)]),
    );
    const now = context.clock.now();
    const restarted = pods.filter(({ restarts }) => restarts).toSorted((a, b) => a.restarts - b.restarts);
    await context.keep({
      shortfalls: workloads.map((workload) => [workload.key, shortfall(workload)]),
      restarts: [...new Map(restarted.map((pod) => [ownerKey(pod), pod.restarts]))],
      restless: [...new Set(restarted.filter(({ restartedAt = 0 }) => restartedAt > now - LATELY).map(ownerKey))],
      storage: storageBaseline(storage, now),
    });
  };
