import { createHash } from "node:crypto";
import type { CapiConfig } from "../../config/capi.ts";
import type { ClusterConfig } from "../../config/config.ts";
import type { ClusterFacts } from "../../facts/cluster.ts";
import { isOlder, minorOf, newest, oldest, type WantedVersion } from "../../facts/version.ts";
import { minorsBetween } from "../../planning/hops.ts";
import { UpkeelError } from "../../runtime/errors.ts";
import { plannedHooks } from "../../steps/hooks/planned.ts";
import { refuseDowngrade } from "../releases.ts";
import { policyDigest } from "../rollout/policy.ts";
import { type Basis, type PlannedGroup, standingOf } from "./basis.ts";
import { syncedBy } from "./changes.ts";
import type { Group } from "./groups.ts";
import { byName, versionOf } from "./machines.ts";
import { groupsOf, type Managed } from "./management.ts";

/** Both clusters' accounts of the workload cluster, and what upkeel.yaml says of it. */
export interface Sight {
  config: ClusterConfig;
  capi: CapiConfig;
  managed: Managed;
  facts: ClusterFacts;
}

function plannedGroups({ managed, facts, capi }: Sight): PlannedGroup[] {
  const nodes = byName(facts.nodes);
  return groupsOf(managed).map((group) => ({
    ...standingOf(group),
    controlPlane: group.controlPlane,
    managed: group.managed,
    syncedBy: syncedBy(group, capi),
    replicas: group.replicas,
    behind: oldest([group.version, ...group.machines.map((machine) => versionOf(machine, nodes))]),
    nodes: group.machines.flatMap((one): [string, string][] => (one.node ? [[one.node, versionOf(one, nodes)]] : [])),
  }));
}

const atOnce = (deployments: readonly Group[]): number =>
  Math.max(1, ...deployments.map(({ surge, unavailable }) => surge + unavailable));

function settingsOf({ config, capi, managed }: Sight, maxUnavailable: number) {
  const { drainTimeoutMs, deleteBarePods } = config;
  // The images and who applies the changes are read from the config as the run goes, so the approval binds them.
  const policy = createHash("sha256")
    .update(JSON.stringify([policyDigest(config), capi.images, capi.gitOps]))
    .digest("hex");
  return {
    topology: managed.cluster.topology && { syncedBy: syncedBy(managed.cluster, capi) },
    rules: { maxUnavailable, drainTimeoutMs, deleteBarePods, policy },
    hooks: plannedHooks(config),
  };
}

const controlPlaneNodes = ({ managed }: Sight): string[] =>
  managed.controlPlane.machines.flatMap(({ node, deleting }) => (node && !deleting ? node : []));

/**
 * Workers follow every minor, since kubeadm joins none but the control plane's. Groups that trail are first brought
 * level if a new minor would leave them further behind, and always with a ClusterClass, whose webhook insists.
 */
export async function basisFor(
  sight: Sight,
  wanted: WantedVersion,
  resolve: (wanted: WantedVersion) => Promise<string>,
): Promise<Basis> {
  const { config, managed, facts } = sight;
  const groups = plannedGroups(sight);
  const { topology } = managed.cluster;
  const level = topology?.version ?? managed.controlPlane.version;
  const ahead = newest([level, ...groups.flatMap(({ version, nodes }) => [version, ...nodes.map(([, one]) => one)])]);
  refuseDowngrade(config.name, ahead, `v1.${wanted.minor}.${wanted.patch ?? 999}`, wanted);
  const to = await resolve(wanted);
  refuseDowngrade(config.name, ahead, to, wanted);
  const from = oldest(groups.map(({ behind }) => behind));
  if (!isOlder(from, to)) throw new UpkeelError("up-to-date", `${config.name} is already on ${to}.`);

  const trails = topology ? isOlder(from, level) : minorOf(from) < minorOf(level) && minorOf(level) < minorOf(to);
  const between = await Promise.all(minorsBetween([level], to).map((minor) => resolve({ minor })));
  return {
    cluster: { name: config.name, id: facts.id, distribution: "capi" },
    uid: managed.cluster.uid,
    ...{ from, to, groups },
    route: [...(trails && isOlder(level, to) ? [level] : []), ...between, to],
    controlPlanes: controlPlaneNodes(sight),
    workers: managed.deployments.flatMap(({ machines }) => machines.flatMap(({ node }) => node ?? [])),
    ...settingsOf(sight, atOnce(managed.deployments)),
  };
}

/** The run's basis with the groups and nodes that there are now. The route stays as it was approved. */
export function revisedBasis(sight: Sight, basis: Basis): Basis {
  const groups = plannedGroups(sight).map((now): PlannedGroup => {
    const known = basis.groups.find(({ kind, name }) => kind === now.kind && name === now.name);
    return known ? { ...known, nodes: now.nodes, syncedBy: now.syncedBy } : now;
  });
  const resized = sight.managed.controlPlane.replicas !== basis.groups[0]?.replicas;
  return {
    ...basis,
    groups: groups.map((one) => (one.controlPlane ? { ...one, replicas: sight.managed.controlPlane.replicas } : one)),
    controlPlanes: resized ? controlPlaneNodes(sight) : basis.controlPlanes,
    ...settingsOf(sight, basis.rules.maxUnavailable),
  };
}
