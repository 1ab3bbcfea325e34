import { SECOND } from "../../../runtime/clock.ts";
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

/** Servers are not tainted, and the first one founded the cluster. */
function setUp(world: World, spec: ClusterSpec, installation: Installation): void {
  const { sqlite } = installation.spec;
  populate(world, { addons: [], ...spec });
  const servers = [...world.store.tables.minions.values()].filter(({ controlPlane }) => controlPlane);
  for (const object of servers) {
    const machine = machineNamed(world, object.name);
    const { only } = Object.assign(installation.of(machine), { server: true, joins: object !== servers[0] });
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
    const { joins } = installation.of(machine);
    machine.data = joins ? machines.find((one) => isHealthyMember(world, one))?.data : emptyStore(world.store.version);
    if (joins && machine.data) world.members.push(machine.name);
  }
}

/** https://github.com/rancher/rke2/issues/6235 */
function flap(world: World, version: string): void {
  for (const pod of world.store.tables.pods.values()) {
    const machine = pod.app === "rke2-canal" ? world.machines.get(pod.node ?? "") : undefined;
    if (machine?.arch !== "arm64") continue;
    const since = machine.files.kubelet === version ? machine.kubelet.startedAt : undefined;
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
      if (spec.flapsOn) flap(world, spec.flapsOn);
    },
  };
}
