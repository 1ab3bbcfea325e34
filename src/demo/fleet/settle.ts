import { isApiUp, isHealthyMember, lead, syncStaticPods } from "./control-plane.ts";
import { manageControllers, schedule } from "./controllers.ts";
import { syncKubelet } from "./kubelet.ts";
import type { PodObject, Store } from "./store.ts";
import type { World } from "./world.ts";

function podsByNode({ tables }: Store): Map<string | undefined, PodObject[]> {
  const found = new Map<string | undefined, PodObject[]>();
  for (const pod of tables.pods.values()) {
    if (pod.owner !== "Node") found.set(pod.node, [...(found.get(pod.node) ?? []), pod]);
  }
  return found;
}

/** Lets kubelets, controllers and the scheduler do all that takes no time. What takes time, they put on the timeline. */
export function settle(world: World): void {
  const machines = [...world.machines.values()];
  for (const machine of machines) syncStaticPods(world, machine);
  world.store = machines.find((machine) => isHealthyMember(world, machine))?.data ?? world.store;
  const { store } = world;
  const apiUp = isApiUp(world);
  const manager = lead(world, "kube-controller-manager", apiUp);
  const scheduler = lead(world, "kube-scheduler", apiUp);
  for (let seen = 0; seen !== store.revision; ) {
    seen = store.revision;
    const pods = podsByNode(store);
    for (const machine of machines) syncKubelet(world, machine, pods.get(machine.name) ?? [], apiUp);
    world.distribution.settle?.(world, apiUp);
    if (manager) manageControllers(world, manager.renewedAt);
    if (scheduler) schedule(store);
  }
}
