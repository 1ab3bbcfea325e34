import { z } from "zod";
import { isOlder } from "../../facts/version.ts";
import { installSchema } from "../../hosts/packages.ts";
import { BINARIES, type Binary } from "../../hosts/releases.ts";
import { type Plan, planSchema } from "../../planning/plan.ts";

const plannedNode = z.object({
  name: z.string(),
  address: z.object({ host: z.string(), port: z.number().optional(), user: z.string().optional() }),
  arch: z.string(),
  install: installSchema,
  criSocket: z.string().optional(),
  /** Those of its kubelet's flags that some release removes, and that can simply be dropped. */
  deadFlags: z.array(z.string()),
  /** An abandoned run left it cordoned. */
  adopted: z.boolean(),
  /** Before the run. */
  kubelet: z.string(),
  /** The oldest of its API server, controller manager and scheduler before the run. Absent on a worker. */
  controlPlane: z.string().optional(),
  /** For a node that joined during the run: the cluster's version by then. Earlier hops do not concern it. */
  joinedAt: z.string().optional(),
});

const imageSource = z.object({ imageRepository: z.string().optional(), imageTag: z.string().optional() });

/** The parts of kubeadm's ClusterConfiguration that decide images' names. */
export const imageSettings = z.object({
  imageRepository: z.string().optional(),
  dns: imageSource.optional(),
  etcd: z.object({ local: imageSource.optional() }).optional(),
});

/** All that the plans of one run are made from. It is stored with them, and on the control-plane nodes. */
export const basisSchema = z.object({
  cluster: planSchema.shape.cluster,
  from: z.string(),
  to: z.string(),
  rounds: z.array(z.object({ hops: z.array(z.string()), kubelets: z.string() })),
  /** The version in the kubeadm-config ConfigMap, or kube-proxy's if that is older: what the last finished `apply` left. */
  applied: z.string(),
  /** In the order of their upgrade. The first worker is the canary. */
  nodes: z.array(plannedNode),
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
  /** By `<version>/<arch>/<binary>`. */
  checksums: z.record(z.string(), z.string()),
  images: imageSettings,
  /** Those of `kube-proxy` and `coredns` that are absent or managed elsewhere. */
  foreignAddons: z.array(z.string()),
  /** The image of a CoreDNS that kubeadm manages, before the run. */
  coreDns: z.string().optional(),
  externalEtcd: z.boolean(),
  patches: z.string().optional(),
  kured: z.object({ namespace: z.string(), name: z.string() }).optional(),
  keepBackups: z.number(),
  /** The further snapshots, one for each resume. Those named `before-…` precede any change. */
  snapshots: z.array(z.string()),
  /** Read back from the nodes, so that nothing is known of its progress. */
  recovered: z.boolean().optional(),
});

export type Basis = z.infer<typeof basisSchema>;
export type PlannedNode = z.infer<typeof plannedNode>;

const parsed = new WeakMap<object, Basis>();

/** Parsed once, however many plans share it. */
export function basisOf({ basis: stored }: Plan): Basis {
  const key = Object(stored);
  const basis = parsed.get(key) ?? basisSchema.parse(stored);
  parsed.set(key, basis);
  return basis;
}

export const controlPlanesOf = ({ nodes }: Basis): PlannedNode[] => nodes.filter((node) => node.controlPlane);

export const workersOf = ({ nodes }: Basis): PlannedNode[] => nodes.filter((node) => !node.controlPlane);

/** Whether the node's kubelet is behind a version, and was there when the cluster reached it. */
export const needs = (node: PlannedNode, version: string): boolean =>
  isOlder(node.kubelet, version) && !(node.joinedAt && isOlder(version, node.joinedAt));

/** The kubelet that a node has as a round begins. */
export const kubeletBefore = (basis: Basis, node: PlannedNode, round: number): string =>
  basis.rounds.slice(0, round).findLast(({ kubelets }) => needs(node, kubelets))?.kubelets ?? node.kubelet;

/** What is staged of a release. A packaged node gets its kubelet too, for the dry start. */
export const binariesFor = (raw: boolean, swapped: boolean): Binary[] => BINARIES.slice(0, swapped ? (raw ? 3 : 2) : 1);
