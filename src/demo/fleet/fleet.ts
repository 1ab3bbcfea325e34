import type { Access, OpenAccess } from "../../hosts/access.ts";
import { type Clock, MINUTE } from "../../runtime/clock.ts";
import { simulatedApi } from "./api.ts";
import { type Faults, faultsOf, machineNamed } from "./faults.ts";
import { type Caller, type Entry, type State, stateOf, stateRecorder } from "./history.ts";
import { SimulatedHost } from "./host.ts";
import { Line } from "./line.ts";
import type { Machine } from "./machine.ts";
import { populate } from "./populate.ts";
import { mirrorOf, releases } from "./releases.ts";
import { settle } from "./settle.ts";
import type { ClusterSpec } from "./spec.ts";
import { emptyStore, type Store } from "./store.ts";
import { Timeline } from "./timeline.ts";
import type { World } from "./world.ts";

/** A cluster with stacked etcd. What it returns is its own state as of now, to be read and not changed. */
export interface SimulatedCluster {
  access(caller?: Caller): Access;
  faults: Faults;
  /** Every side effect, fault and change of state, in order. It begins with the state of the settled cluster. */
  history(): readonly Entry[];
  state(): State;
  machine(name: string): Machine;
  store(): Store;
}

export function simulateCluster(spec: ClusterSpec, clock: Clock): SimulatedCluster {
  const recordState = stateRecorder();
  const time = new Timeline(clock, () => {
    settle(world);
    recordState(world);
  });
  const world: World = {
    id: spec.id ?? "simulated",
    distribution: spec.distribution ?? { name: "kubeadm" },
    time,
    machines: new Map(),
    store: emptyStore(spec.version),
    members: [],
    unpacked: new Map(),
    pageSize: spec.pageSize ?? Infinity,
    lastPid: 1000,
    history: [],
    apiAway: false,
  };
  // The cluster came up a while ago, so that it has settled by now.
  time.now -= 10 * MINUTE;
  time.after(0, () => (world.distribution.populate ?? populate)(world, spec));
  time.catchUp();
  world.history.splice(0, world.history.length - 1);

  function present(): World {
    time.catchUp();
    return world;
  }

  return {
    access(caller = {}) {
      const line = new Line(world, clock, caller);
      return {
        host: (address) => new SimulatedHost(line, address),
        api: (through) => simulatedApi(line, through),
        releases,
        mirror: () => mirrorOf(world.distribution),
        managed: world.distribution.managed?.(line),
        close: () => line.close(),
      };
    },
    faults: faultsOf(world),
    history: () => present().history,
    state: () => stateOf(present()),
    machine: (name) => machineNamed(present(), name),
    store: () => present().store,
  };
}

/** For `clustersThrough`: each configured cluster is the simulated one of its name. */
export const fleetAccess =
  (fleet: Record<string, SimulatedCluster>, caller?: Caller): OpenAccess =>
  ({ name }) => {
    const cluster = fleet[name];
    if (!cluster) throw new TypeError(`The simulated fleet has no cluster ${name}.`);
    return cluster.access(caller);
  };
