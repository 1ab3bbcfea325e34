import { z } from "zod";
import { isOlder } from "../../facts/version.ts";
import { type Plan, planSchema } from "../../planning/plan.ts";
import { policySchema } from "./policy.ts";

export const rolloutNode = z.object({
  name: z.string(),
  address: z.object({ host: z.string(), port: z.number().optional(), user: z.string().optional() }),
  arch: z.string(),
  /** An abandoned run left it cordoned. */
  adopted: z.boolean(),
  /** Before the run. */
  kubelet: z.string(),
  /** The oldest part of its control plane before the run. Absent on a worker. */
  controlPlane: z.string().optional(),
  /** For a node that joined during the run: the cluster's version by then. Earlier hops do not concern it. */
  joinedAt: z.string().optional(),
  pool: z.string().optional(),
});

/** What the basis of every distribution with hosts has. Each extends it, and its nodes. */
export const rolloutSchema = z.object({
  cluster: planSchema.shape.cluster,
  from: z.string(),
  to: z.string(),
  /** In the order of their upgrade. The first worker is the canary. */
  nodes: z.array(rolloutNode),
  leftOut: z.array(z.string()),
  /** Out of service at approval, and so not counted against `maxUnavailable`. */
  excused: z.array(z.string()),
  /** False where pods would have nowhere to go: a cluster of one node. */
  drain: z.boolean(),
  /** Whether an operator replicates data across nodes. Nodes then go singly, and each waits for the last one's data. */
  stateful: z.boolean(),
  rules: planSchema.shape.rules,
  /** `maxUnavailable` as configured, which tells a change of the config from a change in the number of workers. */
  configuredLimit: z.string(),
  policy: policySchema.prefault({}),
  kured: z.object({ namespace: z.string(), name: z.string() }).optional(),
  keepBackups: z.number(),
  /** The further snapshots, one for each resume. Those named `before-…` precede any change. */
  snapshots: z.array(z.string()),
  /** Read back from the nodes, so that nothing is known of its progress. */
  recovered: z.boolean().optional(),
});

export type Rollout = z.infer<typeof rolloutSchema>;
export type RolloutNode = z.infer<typeof rolloutNode>;

/** Reads a plan's basis. Each is parsed once, however many plans share it. */
export function basisReader<Basis>(schema: z.ZodType<Basis>): (plan: Plan) => Basis {
  const parsed = new WeakMap<object, Basis>();
  return ({ basis: stored }) => {
    const key = Object(stored);
    const basis = parsed.get(key) ?? schema.parse(stored);
    parsed.set(key, basis);
    return basis;
  };
}

export const controlPlanesOf = <Node extends RolloutNode>({ nodes }: { nodes: Node[] }): Node[] =>
  nodes.filter((node) => node.controlPlane);

export const workersOf = <Node extends RolloutNode>({ nodes }: { nodes: Node[] }): Node[] =>
  nodes.filter((node) => !node.controlPlane);

/** Whether the node's kubelet is behind a version, and was there when the cluster reached it. */
export const needs = (node: RolloutNode, version: string): boolean =>
  isOlder(node.kubelet, version) && !(node.joinedAt && isOlder(version, node.joinedAt));
