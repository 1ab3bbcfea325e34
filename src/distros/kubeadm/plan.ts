import { isOlder, minorOf } from "../../facts/version.ts";
import { committed, SIDE_BY_SIDE, stage, type Task, task } from "../../planning/build.ts";
import type { Round } from "../../planning/hops.ts";
import type { Plan, Stage } from "../../planning/plan.ts";
import { controlPlanesOf, needs, workersOf } from "../rollout/basis.ts";
import { upgradeBy } from "../rollout/upgrade.ts";
import { type Basis, binariesFor, type PlannedNode } from "./basis.ts";
import { flagsToDrop } from "./migrations.ts";
import { controlPlaneGate, kubeletStages, quorumGate } from "./plan-parts.ts";

/** The upgrade, in the order of https://kubernetes.io/docs/tasks/administer-cluster/kubeadm/kubeadm-upgrade/ */
export const upgradePlan = (basis: Basis): Plan =>
  upgradeBy(basis, {
    staging: stagingStage(basis),
    backUps: (round, phase) => nodeBackups(basis, round, phase),
    snapshot: (name, phase) => snapshot(basis, name, phase),
    controlPlane: (hop, round) => [
      ...controlPlane(basis, hop),
      ...(hop === round.kubelets ? [] : workerConfigs(basis, hop)),
    ],
    nodes: (round) => kubelets(basis, round),
  });

export const stagingStage = (basis: Basis): Stage[] =>
  stage(
    { id: "stage", phase: "stage", title: "Stage binaries and images", limit: SIDE_BY_SIDE },
    basis.nodes.map((node) => [node.name, staging(basis, node)]),
  );

function staging(basis: Basis, node: PlannedNode): Task[] {
  const swaps = basis.rounds.map((round) => round.kubelets).filter((version) => needs(node, version));
  const hops = basis.rounds.flatMap((round) => round.hops);
  const wanted = hops.filter((hop) => !node.joinedAt || !isOlder(hop, node.joinedAt));
  // The packages that the node has now are what a rollback installs.
  const packaged = node.install === "binary" || !swaps.length ? [] : [node.kubelet, ...swaps];
  return [
    ...[...new Set([...wanted, ...swaps])].flatMap((version) => {
      const parts = {
        kubelet: swaps.includes(version),
        controlPlane: !!node.controlPlane && hops.includes(version),
        coreDns: node === basis.nodes[0] && version === hops[0] && !basis.foreignAddons.includes("coredns"),
      };
      const names = binariesFor(node.install === "binary", parts.kubelet);
      return [
        task("stage-binaries", `fetch ${version} binaries`, { version, names }, version),
        task("stage-images", `pull ${version} images`, { version }, version),
        ...(parts.kubelet || parts.controlPlane
          ? [task("dry-start", `dry-start ${version}`, { version, ...parts }, version)]
          : []),
      ];
    }),
    ...packaged.map((version) => task("stage-packages", `download ${version} packages`, { version }, version)),
    ...(node.controlPlane
      ? [task("stage-etcd-tools", "find etcd's tools"), task("save-images", "save the present images")]
      : []),
  ];
}

/** Days may have passed since staging, and the kubelet collects images that nothing uses. */
const imagesAgain = (basis: Basis, { joinedAt }: PlannedNode, round: number): Task[] =>
  (joinedAt ? [] : (basis.rounds[round]?.hops ?? [])).map((version) =>
    task("stage-images", `check the ${version} images`, { version, again: true }, version),
  );

const nodeBackups = (basis: Basis, round: number, phase: Stage["phase"]): Stage[] =>
  stage(
    { id: `back-up-${round}`, phase, title: "Back up each node", limit: SIDE_BY_SIDE },
    basis.nodes.map((node) => [
      node.name,
      [task("back-up", "back up config and binaries", { round }), ...imagesAgain(basis, node, round)],
    ]),
  );

function snapshot(basis: Basis, name: string, phase: Stage["phase"]): Stage[] {
  const [first, second] = controlPlanesOf(basis).map((node) => node.name);
  if (!first) return [];
  const shape = { phase, title: "Snapshot etcd", limit: 1 };
  return [
    ...stage({ ...shape, id: `snapshot-${name}` }, [[first, [task("snapshot", "snapshot etcd", { name })]]]),
    ...stage(
      { ...shape, id: `snapshot-copy-${name}` },
      second ? [[second, [task("copy-snapshot", "keep a copy of the snapshot", { name, from: first })]]] : [],
    ),
  ];
}

const upgradeNode = (version: string): Task => task("kubeadm", "kubeadm upgrade node", { version, command: "node" });

function controlPlane(basis: Basis, version: string): Stage[] {
  const shape = { phase: "control-plane", title: `Control plane to ${version}`, limit: 1 } as const;
  const lanes = controlPlanesOf(basis).map((node, index): [string, Task[]] => {
    const applies = index === 0 && isOlder(basis.applied, version);
    if (!applies && !isOlder(node.controlPlane ?? version, version)) return [node.name, []];
    const kubeadm = applies
      ? task("kubeadm", "kubeadm upgrade apply", { version, command: "apply" })
      : upgradeNode(version);
    return [node.name, [quorumGate(), ...committed(kubeadm, controlPlaneGate(version))]];
  });
  // kubeadm 1.29 takes admin.conf out of system:masters, and gives its rights back through a binding.
  const adminConf =
    minorOf(version) === 29 && minorOf(basis.applied) < 29
      ? [task("gate-admin-conf", "check that the new admin.conf has its rights")]
      : [];
  return [
    ...stage({ ...shape, id: `control-plane-${version}` }, lanes),
    ...stage({ ...shape, id: `addons-${version}` }, [
      [basis.cluster.name, [...adminConf, task("gate-addons", "wait for kube-proxy and CoreDNS", { version })]],
    ]),
  ];
}

/** Each minor's kubeadm has its own migrations, so workers run it even where their kubelet stays. It needs no drain. */
const workerConfigs = (basis: Basis, version: string): Stage[] =>
  stage(
    { id: `configs-${version}`, phase: "control-plane", title: `Workers' config to ${version}`, limit: SIDE_BY_SIDE },
    workersOf(basis).map((node) => [node.name, needs(node, version) ? [upgradeNode(version)] : []]),
  );

function kubelets(basis: Basis, { hops, kubelets: version }: Round): Stage[] {
  const configure = task("kubeadm", "write the kubelet's config", { version, command: "kubelet-config" });
  const wasHopped = (node: PlannedNode): boolean =>
    hops.includes(version) && isOlder(node.controlPlane ?? version, version);
  const dropFlags = ({ deadFlags }: PlannedNode): Task[] => {
    const names = flagsToDrop(deadFlags, version);
    return names.length ? [task("drop-flags", `drop the kubelet's --${names.join(" and --")}`, { names })] : [];
  };
  return kubeletStages(
    basis,
    { id: `kubelets-${version}`, phase: "nodes", title: `to ${version}` },
    basis.nodes
      .filter((node) => needs(node, version))
      .map((node) => ({
        node,
        version,
        controlPlane: version,
        before: [
          ...(node.controlPlane ? (wasHopped(node) ? [] : [configure]) : [upgradeNode(version)]),
          ...dropFlags(node),
        ],
        change: task("swap", `swap in the ${version} kubelet`, { version }),
      })),
  );
}
