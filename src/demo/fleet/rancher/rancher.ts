import { MINUTE, SECOND } from "../../../runtime/clock.ts";
import { isHealthyMember } from "../control-plane.ts";
import type { Distribution } from "../distribution.ts";
import { machineNamed } from "../faults.ts";
import { populate } from "../populate.ts";
import type { ClusterSpec } from "../spec.ts";
import { emptyStore } from "../store.ts";
import type { World } from "../world.ts";
import { rancherAnswers } from "./answers.ts";
import { manageCharts } from "./charts.ts";
import { crashLoop } from "./crashes.ts";
import { Installation, type RancherSpec } from "./installation.ts";
import { rancherJobs } from "./jobs.ts";
import { mirrorFile } from "./releases.ts";
import { rancherReads } from "./routes.ts";

const FLAPS_AFTER = 20 * SECOND;

/** Servers are not tainted, and the first with etcd founded the cluster. */
function setUp(world: World, spec: ClusterSpec, installation: Installation): void {
  const { sqlite } = installation.spec;
  populate(world, { addons: [], ...spec });
  const servers = [...world.store.tables.minions.values()].filter(({ controlPlane }) => controlPlane);
  const founder = servers.find((one) => installation.of(one).only !== "control-plane")?.name;
  for (const object of servers) {
    const machine = machineNamed(world, object.name);
    const { only } = Object.assign(installation.of(machine), {
      server: true,
      joinsAt: machine.name === founder ? undefined : founder,
    });
    Object.assign(object, { tainted: false, roles: only ? [only] : ["control-plane", ...(sqlite ? [] : ["etcd"])] });
    installation.writeManifests(machine);
    if (only !== "control-plane") continue;
    machine.data = undefined;
    world.members = world.members.filter((name) => name !== machine.name);
  }
}

/** A member with no data joins the cluster, or founds an empty one if its config names no server. */
function admitMembers(world: World, installation: Installation): void {
  const machines = [...world.machines.values()];
  for (const machine of machines.filter(({ data, staticPods }) => !data && staticPods.has("etcd"))) {
    const { joinsAt } = installation.of(machine);
    if (!joinsAt) machine.data = emptyStore(world.store.version);
    else if (machineNamed(world, joinsAt).kubelet.state === "running") {
      machine.data = machines.find((one) => isHealthyMember(world, one))?.data;
      if (machine.data) world.members.push(machine.name);
    }
  }
}

/** https://github.com/rancher/rke2/issues/6235 */
function flap(world: World, { version, from }: NonNullable<RancherSpec["flaps"]>): void {
  const chart = world.store.tables.helmcharts.get("kube-system/rke2-canal");
  const installedAt = chart?.job?.complete && chart.content.endsWith(version) ? chart.changedAt + MINUTE : undefined;
  for (const pod of world.store.tables.pods.values()) {
    const machine = pod.app === "rke2-canal" ? world.machines.get(pod.node ?? "") : undefined;
    if (machine?.arch !== "arm64") continue;
    const restartedAt = machine.files.kubelet === version ? machine.kubelet.startedAt : undefined;
    const since = from === "chart" ? installedAt : restartedAt;
    if (since !== undefined) crashLoop(world, pod, since, FLAPS_AFTER);
    else pod.waiting = undefined;
  }
}

/** For one cluster's `distribution`, whose `version` has the flavour's suffix. */
export function simulateRancher(spec: RancherSpec): Distribution & { installation: Installation } {
  const installation = new Installation(spec);
  return {
    name: spec.flavour,
    embedded: spec.flavour === "k3s",
    installation,
    populate: (world, cluster) => setUp(world, cluster, installation),
    answers: rancherAnswers(installation),
    programs: rancherJobs(installation),
    routes: { GET: rancherReads(spec) },
    mirror: (path) => (spec.withheld?.test(path) ? undefined : mirrorFile(spec.flavour, path)),
    settle(world, apiUp) {
      admitMembers(world, installation);
      if (!apiUp) return;
      manageCharts(world, installation);
      if (spec.flaps) flap(world, spec.flaps);
    },
  };
}
