import { MINUTE } from "../../runtime/clock.ts";
import { powerOff, powerOn } from "./kubelet.ts";
import type { Machine } from "./machine.ts";
import { addBarePod, addNode, addWorkload } from "./populate.ts";
import type { NodeSpec, PodSpec, WorkloadSpec } from "./spec.ts";
import { fresh, put, remove, update } from "./store.ts";
import type { World } from "./world.ts";

const REMOVED_GATE =
  '"command failed" err="failed to set feature gates from initial flags-based config: unrecognized feature gate: ExpandedDNSConfig"';

export function machineNamed({ machines }: World, name: string): Machine {
  const machine = machines.get(name);
  if (!machine) throw new TypeError(`The simulated cluster has no node ${name}.`);
  return machine;
}

/** What can happen to a cluster besides upkeel. Each takes effect at once, and goes into the history. */
export function faultsOf(world: World) {
  const { time } = world;

  function happen(name: string, node: string | undefined, change: () => void): void {
    time.catchUp();
    world.history.push({ at: time.now, type: "fault", name, node });
    time.after(0, change);
    time.catchUp();
  }

  const on = (name: string, node: string, change: (machine: Machine) => void): void =>
    happen(name, node, () => change(machineNamed(world, node)));
  const set = (name: string, node: string, changes: Partial<Machine>): void =>
    on(name, node, (machine) => Object.assign(machine, changes));

  function setCordon(node: string, unschedulable: boolean): void {
    const object = world.store.tables.minions.get(node);
    if (object) update(world.store, object, { unschedulable });
  }

  return {
    /** That version's kubelet exits as it starts, with this line in the journal. */
    breakKubelet: (node: string, version: string, error = REMOVED_GATE) =>
      set("break-kubelet", node, { kubeletFault: { version, error } }),
    /** systemd's next try then works. */
    mendKubelet: (node: string) => set("mend-kubelet", node, { kubeletFault: undefined }),
    /** The next jobs of this kind print `output` and exit with 1, having done nothing. */
    failJob: (node: string, kind: string, output: string, times = 1) =>
      on("fail-job", node, ({ jobFaults }) => jobFaults.set(kind, { output, times })),
    cutOff: (node: string) => set("cut-off", node, { cutOff: true }),
    reconnect: (node: string) => set("reconnect", node, { cutOff: false }),
    powerOff: (node: string) => on("power-off", node, powerOff),
    powerOn: (node: string) => on("power-on", node, (machine) => powerOn(world, machine)),
    reboot: (node: string, takesMs = MINUTE / 2) =>
      on("reboot", node, (machine) => {
        powerOff(machine);
        time.after(takesMs, () => powerOn(world, machine));
      }),
    replaceCa: (node: string) => on("replace-ca", node, (machine) => machine.trust++),
    apiAway: (forMs: number) =>
      happen("api-away", undefined, () => {
        world.apiAway = true;
        time.after(forMs, () => Object.assign(world, { apiAway: false }));
      }),
    /** API servers of this version exit, whether they run already or start later. With none, they are mended. */
    breakApiServer: (version?: string) =>
      happen("break-api-server", undefined, () => Object.assign(world, { brokenApiServer: version })),
    join: (node: NodeSpec) => happen("join", node.name, () => addNode(world, node)),
    /** The machine is gone, and so is its Node. */
    leave: (node: string) =>
      on("leave", node, (machine) => {
        const { store } = world;
        const object = store.tables.minions.get(node);
        powerOff(machine);
        world.machines.delete(node);
        world.members = world.members.filter((name) => name !== node);
        if (object) remove(store, store.tables.minions, object);
      }),
    cordon: (node: string) => happen("cordon", node, () => setCordon(node, true)),
    uncordon: (node: string) => happen("uncordon", node, () => setCordon(node, false)),
    /** As `kubectl -n kube-system delete lease upkeel`. */
    deleteLock: () => happen("delete-lock", undefined, () => world.store.tables.leases.delete("kube-system/upkeel")),
    addPod: (pod: PodSpec) => happen("add-pod", pod.node, () => addBarePod(world.store, pod)),
    /** Replaces one of the same name. */
    addWorkload: (workload: WorkloadSpec) =>
      happen("add-workload", undefined, () => addWorkload(world.store, workload)),
    write: (resource: "configmaps" | "persistentvolumeclaims", name: string) =>
      happen("write", undefined, () =>
        put(world.store.tables[resource], { ...fresh(world.store, "default", name), data: {} }),
      ),
  };
}

export type Faults = ReturnType<typeof faultsOf>;
