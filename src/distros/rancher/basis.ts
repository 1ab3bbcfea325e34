import { z } from "zod";
import { MINUTE } from "../../runtime/clock.ts";
import { basisReader, needs, rolloutNode, rolloutSchema } from "../rollout/basis.ts";
import { flavourSchema } from "./flavour.ts";

const plannedNode = rolloutNode.extend({
  flavour: flavourSchema,
  /** A server has either role or both, and an agent neither. */
  etcd: z.boolean(),
  apiServer: z.boolean(),
  /** Where other nodes reach it, which need not be where upkeel does. */
  internalAddress: z.string(),
  unit: z.string(),
  binary: z.string(),
  dataDir: z.string(),
  kubeconfig: z.string(),
  install: z.enum(["file", "rpm"]),
  /** The release's image archives that it has in agent/images. With any, it is air-gapped and pulls nothing. */
  archives: z.array(z.string()),
  /** Whether it can unpack a .zst archive outside a start of its service. */
  zstd: z.boolean(),
  /** Its `system-default-registry`, which an agent takes from the servers. */
  registry: z.string().optional(),
});

const release = z.object({
  version: z.string(),
  arch: z.string(),
  /** Pinned when the plan is made, so that a node trusts no checksum that it fetched itself. */
  files: z.array(z.object({ name: z.string(), sha256: z.string() })),
  /** Those that a node cannot start without. */
  images: z.array(z.string()),
});

/** All that the plans of one run are made from. It is stored with them, and on the servers. It holds no secret. */
export const basisSchema = rolloutSchema.extend({
  flavour: flavourSchema,
  /** A server's kubelet moves with it at every hop. `kubelets` is where the agents then go. */
  rounds: z.array(z.object({ hops: z.array(z.string()), kubelets: z.string() })),
  nodes: z.array(plannedNode),
  releases: z.array(release),
  datastore: z.enum(["etcd", "sqlite", "external"]),
  /** The number of etcd's members, which a rollback that goes on without a node must still count. */
  members: z.number(),
  /** The hop that is there only to bring etcd to the release that 3.6 needs. */
  steppingStone: z.string().optional(),
  /** The HelmCharts before the run. One whose Job was stuck by then fails no gate. */
  charts: z.array(z.object({ name: z.string(), broken: z.boolean() })),
});

export type Basis = z.infer<typeof basisSchema>;
export type PlannedNode = z.infer<typeof plannedNode>;
export type Release = z.infer<typeof release>;

export const basisOf = basisReader(basisSchema);

export const hopsOf = ({ rounds }: Pick<Basis, "rounds">): string[] => rounds.flatMap(({ hops }) => hops);

/** The versions that a node is given in one round, in order. */
export const swapsIn = ({ hops, kubelets }: Basis["rounds"][number], node: PlannedNode): string[] =>
  [...new Set([...(node.controlPlane ? hops : []), kubelets])].filter((version) => needs(node, version));

export const swapsOf = ({ rounds }: Pick<Basis, "rounds">, node: PlannedNode): string[] =>
  rounds.flatMap((round) => swapsIn(round, node));

/** The first server of a hop rolls the charts out to every node, so an air-gapped agent needs each hop's images too. */
export const stagedIn = (round: Basis["rounds"][number], node: PlannedNode): string[] => [
  ...new Set([...round.hops.filter((hop) => node.archives.length && needs(node, hop)), ...swapsIn(round, node)]),
];

export const stagedOf = ({ rounds }: Pick<Basis, "rounds">, node: PlannedNode): string[] =>
  rounds.flatMap((round) => stagedIn(round, node));

/**
 * Pods that start and only then crash pass a gate, as in https://github.com/rancher/rke2/issues/6235. So on what upstream
 * tests least, arm64 and release candidates, the charts and the canary are watched for this long, unasked.
 */
export const watchOf = ({ nodes, to }: Basis): number | undefined =>
  to.includes("-rc") || nodes.some(({ arch }) => arch === "arm64") ? 2 * MINUTE : undefined;

/** The version that a node has as a round begins. */
export const versionBefore = ({ rounds }: Basis, node: PlannedNode, round: number): string =>
  swapsOf({ rounds: rounds.slice(0, round) }, node).at(-1) ?? node.kubelet;

/** The servers that hold the cluster's data. Those with an API server come first, since a snapshot lists its objects. */
export const keepersOf = ({ nodes, datastore }: Basis): PlannedNode[] =>
  nodes
    .filter(({ etcd, apiServer }) => (datastore === "sqlite" ? apiServer : etcd))
    .toSorted((a, b) => Number(b.apiServer) - Number(a.apiServer));

export function nodeNamed({ nodes }: Basis, name: string): PlannedNode {
  const node = nodes.find((one) => one.name === name);
  if (!node) throw new TypeError(`${name} is not a node of this plan.`);
  return node;
}
