import { createHash } from "node:crypto";
import { z } from "zod";
import type { ClusterConfig } from "../../config/config.ts";
import type { NodeFacts } from "../../facts/node.ts";
import { hookDigest, plannedHook, plannedHooks } from "../../steps/hooks/planned.ts";

/** How the operator wants the nodes gone through, as a plan records it. */
export const policySchema = z.object({
  /** In order. The one named "" has the workers that are in no other. */
  pools: z.array(z.object({ name: z.string(), maxUnavailable: z.number().optional() })).default([{ name: "" }]),
  canary: z.object({ soak: z.number().optional(), confirm: z.boolean() }).default({ confirm: false }),
  drain: z.enum(["always", "minor-only"]).default("always"),
  hooks: z.array(plannedHook).default([]),
});

export type Policy = z.infer<typeof policySchema>;

export const isSkipped = (config: ClusterConfig, { name, labels }: NodeFacts): boolean =>
  !!config.nodes[name]?.skip || (labels[config.skipLabel] ?? "false").toLowerCase() !== "false";

const takesTheRest = ({ labels }: ClusterConfig["pools"][number]): boolean => !Object.keys(labels).length;

/** The first pool whose labels the node has, or else the one with no labels. */
export const poolOf = ({ pools }: ClusterConfig, { labels }: NodeFacts): string | undefined =>
  (
    pools.find(
      (pool) => !takesTheRest(pool) && Object.entries(pool.labels).every(([key, value]) => labels[key] === value),
    ) ?? pools.find(takesTheRest)
  )?.name;

export const limitAmong = (workers: number, limit: ClusterConfig["maxUnavailable"]): number =>
  Math.max(1, "nodes" in limit ? limit.nodes : Math.ceil((workers * limit.percent) / 100));

export function policyOf(config: ClusterConfig, nodes: readonly NodeFacts[]): Policy {
  const members = nodes.filter(({ controlPlane }) => !controlPlane).map((node) => poolOf(config, node));
  const pools = config.pools.map(({ name, maxUnavailable }) => ({
    name,
    maxUnavailable: maxUnavailable && limitAmong(members.filter((pool) => pool === name).length, maxUnavailable),
  }));
  return { pools: [...pools, { name: "" }], canary: config.canary, drain: config.drain, hooks: plannedHooks(config) };
}

/** Stands for these keys in what an approval binds. Undefined where all have their defaults. */
export function policyDigest({ pools, canary, drain, hooks }: ClusterConfig): string | undefined {
  const digests = Object.values(hooks).map((some) => some.map(hookDigest));
  if (!pools.length && !canary.soak && !canary.confirm && drain === "always" && !digests.flat().length)
    return undefined;
  return createHash("sha256")
    .update(JSON.stringify([pools, canary, drain, digests]))
    .digest("hex");
}
