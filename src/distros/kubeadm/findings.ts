import { type Finding, finding } from "../../checks/finding.ts";
import { minorOf } from "../../facts/version.ts";
import { withinSkew } from "../../planning/hops.ts";
import { counted, listed } from "../../runtime/words.ts";
import { type Basis, controlPlanesOf } from "./basis.ts";
import { type KubeadmFacts, machineOf } from "./facts.ts";
import type { Machine } from "./node/machine.ts";
import { ownSettings } from "./own-settings.ts";

type Check = (facts: KubeadmFacts, basis: Basis) => Finding[];

const hopsOf = ({ rounds }: Basis): string[] => rounds.flatMap(({ hops }) => hops);

/** The planned nodes whose machine answered and passes a test. */
const machinesWhere = (
  facts: KubeadmFacts,
  { nodes }: Basis,
  test: (machine: Machine, name: string) => boolean,
): string[] =>
  nodes.flatMap(({ name }) => {
    const machine = machineOf(facts, name);
    return machine && test(machine, name) ? [name] : [];
  });

function unreachable(facts: KubeadmFacts, { nodes }: Basis): Finding[] {
  const failed = nodes.flatMap(({ name }) => {
    const visit = facts.visits.get(name);
    return visit && "error" in visit ? [{ name, error: visit.error }] : [];
  });
  const skipped = facts.nodes.filter(({ name, controlPlane }) => controlPlane && !facts.visits.has(name));
  return [
    ...finding(
      "node-unreachable",
      "blocker",
      failed.map(({ name }) => name),
      (names) => ({
        summary: `upkeel cannot work on ${names}. ${failed[0]?.error}`,
        fix: "Mend SSH, or give the node's `address`, `port` or `user` under `nodes`. A worker can be left out with `skip: true`.",
      }),
    ),
    ...finding(
      "control-plane-skipped",
      "blocker",
      skipped.map(({ name }) => name),
      (names) => ({
        summary: `${names} is marked \`skip\`, but a control plane is upgraded whole.`,
        fix: "Take `skip` off that node.",
      }),
    ),
  ];
}

function machines(facts: KubeadmFacts, basis: Basis): Finding[] {
  const nodes = new Map(facts.nodes.map((node) => [node.name, node]));
  const where = (test: (machine: Machine, name: string) => boolean): string[] => machinesWhere(facts, basis, test);
  const lacking = where(({ lacks }) => lacks.length > 0);
  return [
    ...finding(
      "wrong-machine",
      "blocker",
      where(({ machineId }, name) => !["", machineId].includes(nodes.get(name)?.machineId ?? "")),
      (names) => ({
        summary: `The address of ${names} leads to another machine: its /etc/machine-id is not the one that the node reports.`,
        fix: "Give the right `address` under `nodes`.",
      }),
    ),
    ...finding("program-missing", "blocker", lacking, (names) => ({
      summary: `${names}: upkeel needs ${listed([...new Set(lacking.flatMap((name) => machineOf(facts, name)?.lacks ?? []))])}.`,
      fix: "Install what is missing.",
    })),
    ...finding(
      "patches-missing",
      "blocker",
      where(({ hasPatches, controlPlane }) => !!basis.patches && !!controlPlane && !hasPatches),
      (names) => ({
        summary: `${basis.patches} is not on ${names}, so kubeadm would write its manifests unpatched.`,
        fix: "Copy the directory there, or correct `patches`.",
      }),
    ),
    ...finding(
      "version-owned-elsewhere",
      "blocker",
      where(({ setUpBy }, name) => !!setUpBy || "cluster.x-k8s.io/machine" in (nodes.get(name)?.annotations ?? {})),
      (names) => ({
        summary: `${names}: set up by sealos or Cluster API, which keeps its own record of the version and would not know of this upgrade.`,
        fix: "Upgrade the cluster with that tool.",
      }),
    ),
  ];
}

const MB = 1024;

/** Staged and backed-up binaries, and on a control-plane node old images, each snapshot, and kubeadm's own copies of etcd. */
function spaceNeededKb({ controlPlane, etcdKb }: Machine, basis: Basis): number {
  const hops = hopsOf(basis).length;
  return (
    500 * MB * basis.rounds.length +
    150 * MB * hops +
    (controlPlane ? (800 + 400 * hops) * MB + etcdKb * (1 + 2 * hops) : 0)
  );
}

export const space: Check = (facts, basis) =>
  finding(
    "disk-full",
    "blocker",
    machinesWhere(facts, basis, (machine) => machine.freeKb < spaceNeededKb(machine, basis)).map((name) => {
      const machine = machineOf(facts, name);
      return machine
        ? `${name} (${Math.round(machine.freeKb / MB)} MB free, ${Math.round(spaceNeededKb(machine, basis) / MB)} MB needed)`
        : name;
    }),
    (names) => ({
      summary: `/var/lib has too little room for the binaries, images and backups on ${names}.`,
      fix: "Free some space. /etc/kubernetes/tmp holds kubeadm's old backups, which it never prunes.",
    }),
  );

function leftOut(facts: KubeadmFacts, basis: Basis): Finding[] {
  const planned = new Set(basis.nodes.map(({ name }) => name));
  const others = facts.nodes.filter(({ name, version }) => !planned.has(name) && minorOf(version) > 0);
  const why = ({ name, os, ready }: (typeof others)[number]): string =>
    `${name} (${os !== "linux" ? os : ready ? "skipped" : "not Ready"})`;
  const stranded = others.filter(({ version }) => hopsOf(basis).some((hop) => !withinSkew(version, hop)));
  return [
    ...finding(
      "version-skew-refused",
      "blocker",
      stranded.map((node) => `${why(node)} on ${node.version}`),
      (names) => ({
        summary: `${names} cannot be upgraded by this run, and would fall too far behind ${basis.to}.`,
        fix: "Bring the node back, upgrade it by hand or delete it; or ask for an earlier version.",
      }),
    ),
    ...finding(
      "node-left-out",
      "warning",
      others.filter(({ name }) => basis.leftOut.includes(name)).map(why),
      (names) => ({
        summary: `Left on the old version: ${names}.`,
        fix: "Once a Linux node is back, the same upgrade again finishes it.",
      }),
    ),
  ];
}

function controlPlane(facts: KubeadmFacts, basis: Basis): Finding[] {
  const members = controlPlanesOf(basis).length;
  const down = facts.nodes.filter((node) => node.controlPlane && !node.ready).map(({ name }) => name);
  const gap = members < (basis.externalEtcd ? 2 : 3);
  return [
    ...finding("control-plane-not-ready", "blocker", down, (names) => ({
      summary: `${names} is not Ready, and kubeadm upgrades only a whole control plane.`,
      fix: "Mend the node, or remove it from the cluster and from etcd.",
    })),
    ...finding("api-gap", "warning", gap ? [counted(members, "control-plane node")] : [], (count) => ({
      summary: `With ${count}, the API is down while its static pods restart, for up to a few minutes a time. Running pods go on.`,
      fix: "Three control-plane nodes would keep it up.",
    })),
    ...finding("external-etcd", "warning", basis.externalEtcd && hopsOf(basis).length ? ["etcd"] : [], () => ({
      summary:
        "etcd is external. upkeel snapshots it, but neither upgrades nor restores it, so it cannot undo a minor upgrade of the control plane.",
      fix: "Be ready to restore the snapshot by hand.",
    })),
    ...finding("single-node", "note", basis.drain ? [] : ["one"], () => ({
      summary: "The cluster has one node, so it is not drained, and its pods may restart where they are.",
      fix: "Expect a short outage of its workloads.",
    })),
    ...finding(
      "known-bad-release",
      "blocker",
      hopsOf(basis).filter((hop) => hop === "v1.30.0"),
      (hop) => ({
        summary: `kubeadm ${hop} resets the kubelet's configuration (kubernetes/kubernetes#124046).`,
        fix: "Ask for a later 1.30.",
      }),
    ),
  ];
}

function addons({ addons }: KubeadmFacts, basis: Basis): Finding[] {
  const unskippable = hopsOf(basis).some((hop) => minorOf(hop) < 32);
  const foreign = addons.filter((addon) => addon.foreign);
  const atRisk = foreign.filter(({ hasConfig }) => hasConfig && unskippable).map(({ name }) => name);
  return [
    ...finding("addon-managed-elsewhere", "blocker", atRisk, (names) => ({
      summary: `${names} is absent or managed by another tool, but kube-system has a ConfigMap of that name, so kubeadm before 1.32 would put its own in place.`,
      fix: "Delete the ConfigMap if nothing uses it, or have the other tool give it another name.",
    })),
    ...finding(
      "addon-left-alone",
      "note",
      foreign.map(({ name }) => name).filter((name) => !atRisk.includes(name)),
      (names) => ({
        summary: `Absent or managed elsewhere, and left alone: ${names}.`,
        fix: `Check that what takes its place supports ${basis.to}.`,
      }),
    ),
  ];
}

function kubeletSettings(facts: KubeadmFacts, basis: Basis): Finding[] {
  const byConfig = new Map<string, string[]>();
  const keysOf = ({ kubeletConfig }: Machine): string[] => {
    const keys = byConfig.get(kubeletConfig) ?? Object.keys(ownSettings(kubeletConfig, facts.kubeletConfig));
    byConfig.set(kubeletConfig, keys);
    // kubeadm sets these per node itself.
    return keys.filter((key) => key !== "resolvConf" && key !== "containerRuntimeEndpoint");
  };
  const nodes = machinesWhere(facts, basis, (machine) => keysOf(machine).length > 0);
  return finding("own-kubelet-settings", "note", nodes, (names) => ({
    summary: `Kubelet settings that differ from the kubelet-config ConfigMap are kept on ${names}: ${listed([...new Set([...byConfig.values()].flat())])}.`,
    fix: "To take the ConfigMap's value, change /var/lib/kubelet/config.yaml on the node first.",
  }));
}

const CHECKS: Check[] = [unreachable, machines, leftOut, controlPlane, addons, kubeletSettings];

export const kubeadmFindings: Check = (facts, basis) => CHECKS.flatMap((check) => check(facts, basis));
