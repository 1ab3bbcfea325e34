import { createHash } from "node:crypto";
import { z } from "zod";

const json = z.json();
export type Json = z.infer<typeof json>;
export type Params = Record<string, Json>;

const step = z.object({
  /** Unique in its plan, and the same each time the plan is made. */
  id: z.string(),
  kind: z.string(),
  /** A node, or the cluster's name. */
  target: z.string(),
  /** Reads after the target: `w1: drain`. */
  title: z.string(),
  params: z.record(z.string(), json),
  /** The point before this step is not a safe one, so the step begins even when the run is stopping. */
  committed: z.boolean().optional(),
  /** Tidying. Its failure is noted and the run goes on. */
  optional: z.boolean().optional(),
  /** The step begins only once a person has said yes to this. */
  question: z.string().optional(),
  /** The nodes that something other than upkeel drains and deletes while this step waits. */
  replaces: z.array(z.string()).optional(),
});

const lane = z.object({ target: z.string(), steps: z.array(step) });

const stage = z.object({
  id: z.string(),
  /** Only `stage` may run outside a change window. Neighbouring stages of one phase share a message in the thread. */
  phase: z.enum(["stage", "back-up", "control-plane", "nodes", "verify", "roll-back", "release"]),
  title: z.string(),
  /** How many lanes run at once. */
  limit: z.number().int().positive(),
  /** Set where lanes take workers out of service: how many may be out, for whatever reason, apart from those excused. */
  outage: z.object({ max: z.number().int().positive(), excused: z.array(z.string()) }).optional(),
  lanes: z.array(lane),
});

export const planSchema = z.object({
  format: z.literal(1),
  /** `release` lets go of a cluster as it is, for a run that is cancelled or abandoned. */
  purpose: z.enum(["upgrade", "clean-up", "revert", "restore", "release"]),
  /** 0 for the upgrade, then 1, 2, … for each plan that follows it in its run. */
  serial: z.number().int(),
  cluster: z.object({ name: z.string(), id: z.string(), distribution: z.string() }),
  from: z.string(),
  to: z.string(),
  /** The versions that the control plane passes through, ending with `to`. Empty when it stays. */
  hops: z.array(z.string()),
  controlPlanes: z.array(z.string()),
  workers: z.array(z.string()),
  /** The limits that the steps obey. */
  rules: z.object({
    maxUnavailable: z.number(),
    drainTimeoutMs: z.number(),
    deleteBarePods: z.boolean(),
    /** A digest of the pools, canary, drain rule and hooks, where any is set. */
    policy: z.string().optional(),
  }),
  /** What the approval accepts the loss of, as keys. Findings describe it. */
  losses: z.array(z.string()),
  /** The blockers that the approval accepts, by their findings' keys. */
  accepts: z.array(z.string()).default([]),
  /** Whether upkeel ran in the cluster when the plan was made, which cannot be asked once the API is down. */
  housesUpkeel: z.boolean().optional(),
  /** For a rollback: what it does, in a sentence or two. */
  summary: z.string().optional(),
  stages: z.array(stage),
  /** What the distribution made the plan from. Only it reads this. */
  basis: json,
});

export type Step = z.infer<typeof step>;
export type Lane = z.infer<typeof lane>;
export type Stage = z.infer<typeof stage>;
export type Plan = z.infer<typeof planSchema>;

export const stepsOf = (plan: Plan): Step[] => plan.stages.flatMap(({ lanes }) => lanes.flatMap(({ steps }) => steps));

/** What an approval binds. Workers are left out, since they may come and go. */
export function planHash(plan: Plan): string {
  const { purpose, serial, cluster, from, to, hops, controlPlanes, rules, losses, accepts } = plan;
  const limits = [
    rules.maxUnavailable,
    rules.drainTimeoutMs,
    rules.deleteBarePods,
    ...(rules.policy ? [rules.policy] : []),
  ];
  const bound = [
    purpose,
    serial,
    cluster.id,
    from,
    to,
    hops,
    controlPlanes.toSorted(),
    limits,
    losses.toSorted(),
    accepts.toSorted(),
  ];
  return createHash("sha256").update(JSON.stringify(bound)).digest("hex");
}
