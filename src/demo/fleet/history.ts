import type { Job } from "../../hosts/host.ts";
import type { ApiRequest } from "../../kube/api.ts";
import { isHealthyMember, servingVersion } from "./control-plane.ts";
import { healthyPods, keyOf } from "./store.ts";
import type { World } from "./world.ts";

/** A call that can change something. */
export type Effect =
  | { type: "fence"; node: string; epoch: number }
  | ({ type: "job"; node: string; run: string; name: string; attempt: number; epoch: number } & Omit<Job, "script">)
  | { type: "file"; node: string; path: string }
  | ({ type: "api" } & ApiRequest);

/** May wait, hang or throw: `before` loses the call, and `after` loses its reply. */
type Hook = (effect: Effect, moment: "before" | "after") => void | Promise<void>;

/** Who makes calls. Each replica of a test can be a caller of its own. */
export interface Caller {
  name?: string;
  hook?: Hook;
}

interface NodeState {
  name: string;
  controlPlane: boolean;
  /** As the API has them. */
  ready: boolean;
  cordoned: boolean;
  /** The versions of the processes that are up. */
  kubelet?: string;
  apiServer?: string;
  /** Its etcd member is part of a quorum. */
  etcd: boolean;
  /** The pods that have processes there. */
  pods: string[];
}

export interface State {
  nodes: NodeState[];
  budgets: { name: string; healthy: number; needed: number }[];
  lock?: string;
}

export type Entry = { at: number } & (
  | /** `outcome` is an HTTP status, or `done`, `started`, `joined`, `busy` or `fenced`. */ {
      type: "effect";
      by?: string;
      effect: Effect;
      outcome: string;
    }
  | { type: "job-ended"; node: string; name: string; code: number }
  | { type: "fault"; name: string; node?: string }
  | { type: "state"; state: State }
);

export function stateOf(world: World): State {
  const { minions, workloads, leases } = world.store.tables;
  return {
    nodes: [...world.machines.values()].map((machine) => ({
      name: machine.name,
      controlPlane: !!minions.get(machine.name)?.controlPlane,
      ready: !!minions.get(machine.name)?.ready,
      cordoned: !!minions.get(machine.name)?.unschedulable,
      kubelet: machine.kubelet.state === "running" ? machine.kubelet.version : undefined,
      apiServer: servingVersion(world, machine),
      etcd: isHealthyMember(world, machine),
      pods: [...machine.containers.values()].map(({ pod }) => pod),
    })),
    budgets: [...workloads.values()].flatMap((workload) =>
      workload.minAvailable === undefined
        ? []
        : { name: keyOf(workload), healthy: healthyPods(world.store, workload), needed: workload.minAvailable },
    ),
    lock: leases.get("kube-system/upkeel")?.holder,
  };
}

/** Returns a function that adds the cluster's state to its history, if that has changed. */
export function stateRecorder(): (world: World) => void {
  let last = "";
  return (world) => {
    const state = stateOf(world);
    const text = JSON.stringify(state);
    if (text !== last) world.history.push({ at: world.time.now, type: "state", state });
    last = text;
  };
}
