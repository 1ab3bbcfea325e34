import type { ClusterConfig } from "../../config/config.ts";
import type { NodeFacts } from "../../facts/node.ts";
import { compareVersions, isOlder, newest, oldest, type WantedVersion } from "../../facts/version.ts";
import type { Releases } from "../../hosts/releases.ts";
import { hopsTo, minorsBetween, roundsOf } from "../../planning/hops.ts";
import { UpkeelError } from "../../runtime/errors.ts";
import { refuseDowngrade } from "../releases.ts";
import { nodeBasis, rolloutFor, takingPart } from "../rollout/propose.ts";
import { machineOf } from "../rollout/visits.ts";
import { type Basis, binariesFor, type PlannedNode } from "./basis.ts";
import { type KubeadmFacts, proxyVersion } from "./facts.ts";
import { DEAD_FLAG_NAMES } from "./migrations.ts";

export function plannedNode(config: ClusterConfig, facts: KubeadmFacts, node: NodeFacts): PlannedNode {
  const machine = machineOf(facts, node.name);
  return {
    ...nodeBasis(config, facts, node),
    install: machine?.install ?? "binary",
    criSocket: node.annotations["kubeadm.alpha.kubernetes.io/cri-socket"] ?? (machine?.criSocket || undefined),
    deadFlags: DEAD_FLAG_NAMES.filter((name) => machine?.kubeletFlags.includes(name)),
    controlPlane: machine?.controlPlane ?? (node.controlPlane ? facts.configured : undefined),
  };
}

/** Pinned when the plan is made, so that a node trusts no checksum that it fetched itself. */
export async function checksumsFor(
  releases: Releases,
  { rounds, nodes, checksums }: Pick<Basis, "rounds" | "nodes" | "checksums">,
): Promise<Basis["checksums"]> {
  const versions = new Set(rounds.flatMap(({ hops, kubelets }) => [...hops, kubelets]));
  const whole = nodes.some(({ install }) => install === "binary");
  const wanted = [...versions].flatMap((version) =>
    [...new Set(nodes.map(({ arch }) => arch))].flatMap((arch) =>
      binariesFor(
        whole,
        rounds.some(({ kubelets }) => kubelets === version),
      ).map((binary) => ({ version, arch, binary })),
    ),
  );
  const found = wanted.map(async ({ version, arch, binary }) => {
    const key = `${version}/${arch}/${binary}`;
    const sum = checksums[key] ?? (await releases.checksum(version, arch, binary));
    if (sum) return [key, sum];
    throw new UpkeelError(
      "unknown-release",
      `This cluster's \`releases\` has no ${binary}.sha256 for ${version} on ${arch}.`,
    );
  });
  return Object.fromEntries(await Promise.all(found));
}

/** A control-plane node that is ahead goes first, since `apply` ran there. */
const inOrder = (config: ClusterConfig, facts: KubeadmFacts): PlannedNode[] =>
  takingPart(facts)
    .map((node) => plannedNode(config, facts, node))
    .toSorted((a, b) => compareVersions(b.controlPlane ?? "0.0.0", a.controlPlane ?? "0.0.0"));

export interface Request {
  distribution: string;
  wanted: WantedVersion;
  /** The release of this name, once it is known to exist. */
  resolve(version: WantedVersion, arch: string): Promise<string>;
  /** Whether a run has work to do even on a cluster that is on the version. */
  unfinished?: boolean;
}

/** Decides the route from the cluster as it is to the version that was asked for. */
export async function basisFor(
  config: ClusterConfig,
  facts: KubeadmFacts,
  { distribution, wanted, resolve, unfinished }: Request,
): Promise<Basis> {
  const nodes = inOrder(config, facts);
  const [first] = nodes;
  if (!first?.controlPlane)
    throw new UpkeelError("not-kubeadm", `No node of ${config.name} is a kubeadm control-plane node.`);

  const manifests = nodes.flatMap(({ name, controlPlane }) => machineOf(facts, name)?.images ?? controlPlane ?? []);
  const settled = oldest([facts.configured, ...manifests]);
  // kube-proxy is upgraded last, so one that trails an even control plane marks an unfinished `apply`.
  const proxy = proxyVersion(facts);
  const trails = proxy && isOlder(proxy, settled) && settled === newest(manifests);
  const kubelets = nodes.map(({ kubelet }) => kubelet);
  const ahead = newest([facts.configured, ...manifests, ...kubelets]);

  // Before the release is looked up as well: an old one may be gone from a mirror, and is a downgrade all the same.
  refuseDowngrade(config.name, ahead, `v1.${wanted.minor}.${wanted.patch ?? 999}`, wanted);
  const to = await resolve(wanted, first.arch);
  refuseDowngrade(config.name, ahead, to, wanted);
  const applied = trails && to === settled ? proxy : facts.configured;
  const parts = [applied, ...manifests];
  const from = oldest([...parts, ...kubelets]);
  if (from === to && !unfinished && !nodes.some(({ adopted }) => adopted))
    throw new UpkeelError("up-to-date", `${config.name} is already on ${to}.`);

  const between = await Promise.all(minorsBetween(parts, to).map((minor) => resolve({ minor }, first.arch)));
  const rounds = roundsOf(oldest(parts), oldest(kubelets), hopsTo(parts, between, to), to);
  return {
    ...rolloutFor(config, facts, distribution),
    from,
    to,
    rounds,
    applied,
    nodes,
    checksums: {},
    images: facts.images,
    foreignAddons: facts.addons.filter(({ foreign }) => foreign).map(({ name }) => name),
    coreDns: facts.addons.find(({ name, foreign }) => name === "coredns" && !foreign)?.workload?.image,
    externalEtcd: facts.externalEtcd,
    patches: config.patches,
  };
}
