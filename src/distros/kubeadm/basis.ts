import { z } from "zod";
import { installSchema } from "../../hosts/packages.ts";
import { BINARIES, type Binary } from "../../hosts/releases.ts";
import { basisReader, needs, rolloutNode, rolloutSchema } from "../rollout/basis.ts";

const plannedNode = rolloutNode.extend({
  install: installSchema,
  criSocket: z.string().optional(),
  /** Those of its kubelet's flags that some release removes, and that can simply be dropped. */
  deadFlags: z.array(z.string()),
  /** kubeadm is told not to renew them. */
  keepsCertificates: z.boolean().optional(),
});

const imageSource = z.object({ imageRepository: z.string().optional(), imageTag: z.string().optional() });

/** The parts of kubeadm's ClusterConfiguration that decide images' names. */
export const imageSettings = z.object({
  imageRepository: z.string().optional(),
  dns: imageSource.optional(),
  etcd: z.object({ local: imageSource.optional() }).optional(),
});

/** All that the plans of one run are made from. It is stored with them, and on the control-plane nodes. */
export const basisSchema = rolloutSchema.extend({
  rounds: z.array(z.object({ hops: z.array(z.string()), kubelets: z.string() })),
  /** The version in the kubeadm-config ConfigMap, or kube-proxy's if that is older: what the last finished `apply` left. */
  applied: z.string(),
  nodes: z.array(plannedNode),
  /** By `<version>/<arch>/<binary>`. */
  checksums: z.record(z.string(), z.string()),
  images: imageSettings,
  /** Those of `kube-proxy` and `coredns` that are absent or managed elsewhere. */
  foreignAddons: z.array(z.string()),
  /** The image of a CoreDNS that kubeadm manages, before the run. */
  coreDns: z.string().optional(),
  externalEtcd: z.boolean(),
  patches: z.string().optional(),
  /** What a variant adds. Only it reads this. */
  variant: z.json().optional(),
});

export type Basis = z.infer<typeof basisSchema>;
export type PlannedNode = z.infer<typeof plannedNode>;

export const basisOf = basisReader(basisSchema);

/** The kubelet that a node has as a round begins. */
export const kubeletBefore = (basis: Basis, node: PlannedNode, round: number): string =>
  basis.rounds.slice(0, round).findLast(({ kubelets }) => needs(node, kubelets))?.kubelets ?? node.kubelet;

/** What is staged of a release. A packaged node gets its kubelet too, for the dry start. */
export const binariesFor = (raw: boolean, swapped: boolean): Binary[] => BINARIES.slice(0, swapped ? (raw ? 3 : 2) : 1);
