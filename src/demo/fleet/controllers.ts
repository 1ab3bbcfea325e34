import { MINUTE, SECOND } from "../../runtime/clock.ts";
import type { WorkloadObject } from "./store.ts";
import { fresh, type NodeObject, type PodObject, podsOf, put, remove, type Store, update } from "./store.ts";
import type { World } from "./world.ts";

const NOT_READY_AFTER = 40 * SECOND;
const EVICTED_AFTER = 5 * MINUTE;

export const TEMPLATE_HASH = "7d9c5b8f6";

export const linuxNodes = (store: Store): NodeObject[] =>
  [...store.tables.minions.values()].filter(({ os }) => os === "linux");

function addPod(store: Store, workload: WorkloadObject, suffix: string, node?: string): void {
  const { kind, namespace, name, image, emptyDir, persistent, crashing } = workload;
  const template = { image, emptyDir, persistent, crashing, labels: { app: name } };
  const identity = fresh(store, namespace, `${name}-${suffix}`);
  put(store.tables.pods, { ...identity, ...template, owner: kind, app: name, node, ready: false });
}

const randomLooking = ({ revision }: Store): string => ((revision * 7_654_321) % 36 ** 5).toString(36).padStart(5, "x");

/** Each makes the pods that are missing, and returns those that a rollout would replace now if they were outdated. */
const CONTROLLERS = {
  Deployment(store: Store, workload: WorkloadObject, pods: PodObject[]): PodObject[] {
    const live = pods.filter(({ terminating }) => !terminating);
    const surge = live.some(({ image }) => image !== workload.image) ? 1 : 0;
    if (live.length >= workload.replicas + surge) return live;
    addPod(store, workload, `${TEMPLATE_HASH}-${randomLooking(store)}`);
    return [];
  },
  StatefulSet(store: Store, workload: WorkloadObject, pods: PodObject[]): PodObject[] {
    const ordinals = Array.from({ length: workload.replicas }, (_, index) => String(index));
    const missing = ordinals.filter((ordinal) => !pods.some(({ name }) => name === `${workload.name}-${ordinal}`));
    for (const ordinal of missing) addPod(store, workload, ordinal);
    return missing.length ? [] : pods;
  },
  DaemonSet(store: Store, workload: WorkloadObject, pods: PodObject[]): PodObject[] {
    const served = new Set(pods.map(({ node }) => node));
    const missing = linuxNodes(store).filter(({ name }) => !served.has(name));
    for (const { name } of missing) addPod(store, workload, randomLooking(store), name);
    return missing.length ? [] : pods.filter(({ node = "" }) => store.tables.minions.get(node)?.ready);
  },
};

function watchNodes({ store, time, machines }: World, leadingSince: number): void {
  for (const node of store.tables.minions.values()) {
    const machine = machines.get(node.name);
    if (machine && machine.silentSince === undefined) continue;
    const silentSince = Math.max(machine?.silentSince ?? 0, leadingSince);
    if (!time.reached(silentSince + NOT_READY_AFTER)) continue;
    update(store, node, { ready: false });
    const givenUp = time.reached(silentSince + NOT_READY_AFTER + EVICTED_AFTER);
    for (const pod of store.tables.pods.values()) {
      if (pod.node !== node.name) continue;
      update(store, pod, { ready: false });
      if (givenUp && pod.owner !== "DaemonSet" && pod.owner !== "Node") update(store, pod, { terminating: true });
    }
  }
}

export function manageControllers(world: World, leadingSince: number): void {
  const { store } = world;
  watchNodes(world, leadingSince);
  for (const pod of store.tables.pods.values()) {
    if (pod.node ? !store.tables.minions.has(pod.node) : pod.terminating) remove(store, store.tables.pods, pod);
  }
  for (const workload of store.tables.workloads.values()) {
    const pods = CONTROLLERS[workload.kind](store, workload, podsOf(store, workload));
    const outdated = pods.find(({ image }) => image !== workload.image);
    if (outdated && pods.every((pod) => pod.ready && !pod.terminating)) update(store, outdated, { terminating: true });
  }
}

/** Spreads each workload over the nodes that take pods. */
export function schedule(store: Store): void {
  const pods = [...store.tables.pods.values()];
  for (const pod of pods.filter(({ node }) => !node)) {
    const load = ({ name, shunned = [] }: NodeObject): number =>
      pods.reduce(
        (sum, other) => sum + (other.node === name ? (other.app === pod.app ? 100 : 1) : 0),
        shunned.length * 1e6,
      );
    const open = linuxNodes(store).filter((node) => node.ready && !node.unschedulable && !node.tainted);
    update(store, pod, { node: open.toSorted((a, b) => load(a) - load(b))[0]?.name });
  }
}
