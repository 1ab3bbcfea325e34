import type { ClusterConfig } from "../../config/config.ts";
import type { NodeFacts } from "../../facts/node.ts";
import { ownerKey, type Pod } from "../../facts/pod.ts";
import { asReported, isOlder, newest, oldest, type WantedVersion } from "../../facts/version.ts";
import type { Access } from "../../hosts/access.ts";
import type { KubeApi } from "../../kube/api.ts";
import { type HelmChart, listHelmCharts } from "../../kube/helm-charts.ts";
import { hopsTo, minorsBetween, roundsOf } from "../../planning/hops.ts";
import { stepsOf } from "../../planning/plan.ts";
import type { Execution } from "../../planning/progress.ts";
import { UpkeelError } from "../../runtime/errors.ts";
import type { Occasion } from "../driver.ts";
import { refuseDowngrade } from "../releases.ts";
import { nodeBasis, revisedRollout, rolloutFor, takingPart } from "../rollout/propose.ts";
import { machineOf, type VisitedFacts, visitCluster } from "../rollout/visits.ts";
import { pinReleases } from "./artifacts.ts";
import { type Basis, basisOf, type PlannedNode, watchOf } from "./basis.ts";
import { isStone, overStone, STONE_PATCHES, unsafeHop } from "./etcd-path.ts";
import { FLAVOURS, type Flavour } from "./flavour.ts";
import { type Machine, machine } from "./node/machine.ts";
import type { Catalogue } from "./releases.ts";

export interface RancherFacts extends VisitedFacts<Machine> {
  flavour: Flavour;
  charts: HelmChart[];
}

export async function gatherFacts(
  flavour: Flavour,
  config: ClusterConfig,
  access: Access,
  api: KubeApi,
): Promise<RancherFacts> {
  const [facts, charts] = await Promise.all([visitCluster(config, access, api, machine(flavour)), listHelmCharts(api)]);
  return { ...facts, flavour, charts };
}

function plannedNode(config: ClusterConfig, facts: RancherFacts, node: NodeFacts): PlannedNode {
  const { flavour } = facts;
  const found = machineOf(facts, node.name);
  const hasRole = (role: string): boolean => `node-role.kubernetes.io/${role}` in node.labels;
  // Only the program itself knows that it is a release candidate.
  const version = found?.installed && asReported(found.installed) === node.version ? found.installed : node.version;
  return {
    ...nodeBasis(config, facts, node),
    kubelet: version,
    controlPlane: node.controlPlane ? version : undefined,
    flavour,
    internalAddress: node.address,
    etcd: hasRole("etcd"),
    apiServer: hasRole("control-plane") || hasRole("master"),
    // A node that did not answer is a blocker, so no job is made from these blanks.
    unit: found?.unit ?? "",
    binary: found?.binary ?? "",
    dataDir: found?.dataDir ?? "",
    kubeconfig: found?.kubeconfig ?? "",
    install: found?.install ?? "file",
    archives: found?.archives ?? [],
    zstd: found?.zstd ?? false,
    registry: [node, ...facts.nodes.filter(({ controlPlane }) => controlPlane)]
      .map(({ name }) => machineOf(facts, name)?.settings.get("system-default-registry"))
      .find(Boolean),
  };
}

/** As Rancher does it: etcd alone, then etcd with an API server, then API servers alone, then agents, an arm64 one first. */
function rank({ etcd, apiServer, arch }: PlannedNode): number {
  if (etcd) return Number(apiServer);
  return apiServer ? 2 : 3 + Number(arch !== "arm64");
}

function watchful(basis: Basis): Basis {
  const { policy } = basis;
  const soak = policy.canary.soak ?? watchOf(basis);
  return { ...basis, policy: { ...policy, canary: { ...policy.canary, soak } } };
}

function datastoreOf(facts: RancherFacts, servers: readonly PlannedNode[]): Basis["datastore"] {
  if (servers.some(({ etcd }) => etcd)) return "etcd";
  return servers.some(({ name }) => machineOf(facts, name)?.settings.has("datastore-endpoint")) ? "external" : "sqlite";
}

/** A Job that is merely at work, as after an edit of the chart's values, excuses nothing. */
function chartsOf({ charts, pods }: RancherFacts): Basis["charts"] {
  const isStuck = ({ restarts, trouble }: Pod): boolean =>
    restarts > 0 || (!!trouble && trouble !== "ContainerCreating");
  return charts.map(({ name, job, managed }) => ({
    name,
    broken: job
      ? !job.complete && pods.some((pod) => ownerKey(pod) === `Job kube-system/${job.name}` && isStuck(pod))
      : !managed,
  }));
}

async function stoneIn(catalogue: Catalogue, flavour: Flavour, arch: string): Promise<string | undefined> {
  for (const patch of STONE_PATCHES) {
    const version = await catalogue.find({ minor: 33, patch }, arch);
    if (version && isStone(flavour, version)) return version;
  }
  return undefined;
}

/** Decides the route from the cluster as it is to the version that was asked for. */
export async function basisFor(
  config: ClusterConfig,
  catalogue: Catalogue,
  facts: RancherFacts,
  wanted: WantedVersion,
): Promise<Basis> {
  const { flavour } = facts;
  const nodes = takingPart(facts)
    .map((node) => plannedNode(config, facts, node))
    .toSorted((a, b) => rank(a) - rank(b));
  const servers = nodes.filter(({ controlPlane }) => controlPlane);
  const [first] = servers;
  if (!first?.kubelet.includes(`+${FLAVOURS[flavour].build}`)) {
    throw new UpkeelError(
      "wrong-distribution",
      `No node of ${config.name} is a server on a release of ${FLAVOURS[flavour].title}.`,
      {
        fix: "Correct its `distribution`. A development build, and a server that runs no kubelet, cannot be upgraded.",
      },
    );
  }
  const versions = nodes.map(({ kubelet }) => kubelet);
  const serving = servers.map(({ kubelet }) => kubelet);
  const [from, ahead] = [oldest(versions), newest(versions)];

  // Before the release is looked up as well: an old one may be gone from a mirror, and is a downgrade all the same.
  refuseDowngrade(config.name, ahead, `v1.${wanted.minor}.${wanted.patch ?? 999}`, wanted);
  const to = await catalogue.resolve(wanted, first.arch);
  refuseDowngrade(config.name, ahead, to, wanted);
  if (from === to && !nodes.some(({ adopted }) => adopted))
    throw new UpkeelError("up-to-date", `${config.name} is already on ${to}.`);

  const datastore = datastoreOf(facts, servers);
  const between = await Promise.all(
    minorsBetween(serving, to).map((minor) => catalogue.resolve({ minor }, first.arch)),
  );
  const direct = hopsTo(serving, between, to);
  const unsafe = datastore === "etcd" && unsafeHop(flavour, oldest(serving), direct);
  const stone = unsafe ? await stoneIn(catalogue, flavour, first.arch) : undefined;
  // Where a server is past the stone already, or the mirror has none, the etcd check blocks the run.
  const steppingStone = stone && !isOlder(stone, newest(serving)) ? stone : undefined;
  const hops = steppingStone ? overStone(direct, steppingStone) : direct;
  const outline = {
    ...rolloutFor(config, facts, flavour),
    flavour,
    from,
    to,
    nodes,
    rounds: roundsOf(oldest(serving), from, hops, to),
    datastore,
    members: nodes.filter(({ etcd }) => etcd).length,
    steppingStone,
    charts: chartsOf(facts),
    releases: [],
  };
  return watchful({ ...outline, releases: await pinReleases(catalogue, outline) });
}

export const hasChanged = ({ plan, progress }: Execution): boolean =>
  stepsOf(plan).some(({ id, kind }) => kind === "swap" && progress.has(id));

/** The run's basis with the nodes that the cluster has now. */
export async function revisedBasis(
  config: ClusterConfig,
  catalogue: Catalogue,
  facts: RancherFacts,
  upgrade: Execution,
  occasion: Occasion,
): Promise<Basis> {
  const joinedAt = oldest(facts.nodes.filter(({ controlPlane }) => controlPlane).map(({ version }) => version));
  const revised = revisedRollout(config, facts, basisOf(upgrade.plan), {
    upgrade,
    occasion,
    changed: hasChanged(upgrade),
    joiner: (node) => ({ ...plannedNode(config, facts, node), joinedAt }),
  });
  // One that did not answer when it was planned may do so now.
  const nodes = revised.nodes.map((node) => {
    const now = node.unit ? undefined : facts.nodes.find(({ name }) => name === node.name);
    return now ? { ...node, ...plannedNode(config, facts, now) } : node;
  });
  const basis = {
    ...revised,
    nodes,
    charts: hasChanged(upgrade) ? revised.charts : chartsOf(facts),
    members: nodes.filter(({ etcd }) => etcd).length,
  };
  return watchful({ ...basis, releases: await pinReleases(catalogue, basis) });
}
