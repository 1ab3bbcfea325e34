import type { Check } from "../../../checks/check.ts";
import { finding } from "../../../checks/finding.ts";
import { isOlder } from "../../../facts/version.ts";
import { withinSkew } from "../../../planning/hops.ts";
import { limitAmong } from "../../rollout/policy.ts";
import { OUR_DEFERRAL } from "../changes.ts";
import { nameOf } from "../groups.ts";
import { groupsOf } from "../management.ts";
import { CORE, DEFER } from "../objects.ts";
import { type CapiSubject, replacedIn } from "./subject.ts";

export const terms: Check<CapiSubject> = {
  about: "the terms of a rollout",
  finds: {
    "rollout-cannot-pause": "Always: Cluster API does the work, and does not stop half way.",
    "rollback-workers-only": "Always: the control plane cannot be taken back, and upkeel takes no etcd snapshot.",
    "workers-catch-up": "Groups that trail the control plane are first replaced to its present version.",
  },
  run({ basis: { topology, route, to }, managed: { cluster, controlPlane } }) {
    const level = cluster.topology?.version ?? controlPlane.version;
    return [
      ...finding("rollout-cannot-pause", "warning", [to], () => ({
        summary: `A rollout cannot pause midway. Pause, a freeze and a closing window wait for the end of ${topology ? "a whole version: the control plane and every MachineDeployment" : "the control plane or MachineDeployment in hand"}, and Cluster API keeps trying after a failure.`,
        fix: "Allow the time for that.",
      })),
      ...finding("rollback-workers-only", "warning", [to], () => ({
        summary:
          "Rollback reverts workers only. The control plane cannot be taken back, and upkeel takes no etcd snapshot.",
        fix: "Have a backup of etcd of your own.",
      })),
      ...finding("workers-catch-up", "note", route[0] === level && level !== to ? [level] : [], () => ({
        summary: `Machines that are behind ${level} are replaced to that version first, and then again.`,
        fix: "Nothing. Cluster API needs the cluster level before it goes on.",
      })),
    ];
  },
};

export const holds: Check<CapiSubject> = {
  about: "for what would hold a rollout",
  finds: {
    "rollout-held": "An object is paused, deferred in the topology, or replaces its machines only `OnDelete`.",
    "machine-pools": "The topology has MachinePools, which would be upgraded with no gate.",
  },
  run(subject) {
    const { cluster } = subject.managed;
    const { machineDeployments = [], machinePools = [] } = cluster.topology?.workers ?? {};
    const groups = replacedIn(subject);
    const isDeferred = (annotations: Record<string, string>): boolean =>
      (annotations[DEFER] ?? OUR_DEFERRAL) !== OUR_DEFERRAL || `topology.${CORE}/hold-upgrade-sequence` in annotations;
    const held = [
      ...[cluster, ...groups].filter(({ paused }) => paused).map((one) => `${nameOf(one)} is paused`),
      ...groups.filter(({ onDelete }) => onDelete).map((one) => `${nameOf(one)} has the strategy OnDelete`),
      ...machineDeployments
        .filter(({ metadata }) => isDeferred(metadata.annotations))
        .map(({ name }) => `the topology defers or holds ${name}`),
    ];
    const pools = machinePools.map(({ name }) => name);
    return [
      ...finding("rollout-held", "blocker", held, (all) => ({
        summary: `The rollout would never end: ${all}.`,
        fix: "Lift that first. upkeel lifts only what it put there itself.",
      })),
      ...finding("machine-pools", "blocker", pools, (names) => ({
        summary: `The topology has the MachinePools ${names}, whose rollout upkeel cannot follow.`,
        fix: "Upgrade this cluster by hand.",
      })),
    ];
  },
};

export const limits: Check<CapiSubject> = {
  about: "the rollouts' limits",
  finds: {
    "over-max-unavailable": "The MachineDeployments' own strategies let more workers be out than `maxUnavailable`.",
    "no-spare-machine": "A MachineDeployment deletes a machine before its successor is there.",
    "drains-cut-short": "A drain timeout lets Cluster API delete a machine against a PodDisruptionBudget.",
  },
  run(subject) {
    const { config, managed } = subject;
    const groups = replacedIn(subject);
    const workers = managed.deployments.reduce((sum, { replicas }) => sum + replicas, 0);
    const limit = limitAmong(workers, config.maxUnavailable);
    const together = Number(managed.cluster.annotations[`topology.${CORE}/upgrade-concurrency`]) || 1;
    const short = groups.filter(({ controlPlane, unavailable, replicas }) => !controlPlane && unavailable && replicas);
    const worst = short.toSorted((a, b) => b.unavailable - a.unavailable).slice(0, together);
    const out = worst.reduce((sum, { unavailable, replicas }) => sum + Math.min(unavailable, replicas), 0);
    const hasty = groups.filter(({ cutsDrainsShort }) => cutsDrainsShort).map(nameOf);
    return [
      ...finding("over-max-unavailable", "blocker", out > limit ? worst.map(nameOf) : [], (names) => ({
        summary: `${names} may have ${out} workers out at once, and \`maxUnavailable\` allows ${limit}.`,
        fix: "Lower the rolling update's maxUnavailable, or raise the one in upkeel.yaml.",
      })),
      ...finding("no-spare-machine", "warning", short.map(nameOf), (names) => ({
        summary: `${names} may delete a machine before its successor is there. Its pods need room on the other nodes.`,
        fix: "Check that there is room, or set maxSurge to 1 and maxUnavailable to 0.",
      })),
      ...finding("drains-cut-short", "warning", hasty, (names) => ({
        summary: `${names} has a drain timeout, after which a machine is deleted whatever a PodDisruptionBudget says.`,
        fix: "Approving accepts this. Set the timeout to 0 to have budgets hold. RKE2's provider fills in 2 min where there is none.",
      })),
    ];
  },
};

export const strays: Check<CapiSubject> = {
  about: "for nodes that no rollout replaces",
  finds: {
    "nodes-left-behind":
      "A node belongs to neither the control plane nor a MachineDeployment. A blocker if version skew would not let it stay.",
  },
  run({ managed, facts, basis: { to } }) {
    const owned = new Set(groupsOf(managed).flatMap(({ machines }) => machines.map(({ node }) => node)));
    // A node with no providerID is not matched to its Machine, and another check tells of that.
    const unmatched = owned.has(undefined);
    const left = facts.nodes.filter(
      ({ name, version, providerId }) => !owned.has(name) && isOlder(version, to) && (providerId || !unmatched),
    );
    const tooOld = left.some(({ version }) => !withinSkew(version, to));
    const named = left.map(({ name, version }) => `${name} (${version})`);
    return finding("nodes-left-behind", tooOld ? "blocker" : "warning", named, (names) => ({
      summary: `No MachineDeployment has ${names}, so this run would leave ${tooOld ? `that too far behind ${to}` : "that as it is"}.`,
      fix: "Upgrade MachinePools and single Machines by hand.",
    }));
  },
};
