import { SECOND } from "../../../runtime/clock.ts";
import { servingVersion } from "../control-plane.ts";
import { powerOff } from "../kubelet.ts";
import { addNode } from "../populate.ts";
import { healthyPods, remove, update } from "../store.ts";
import type { World } from "../world.ts";
import { BALANCER, type Shape } from "./manifests.ts";

const BOOTS_IN = 20 * SECOND;

/** A Machine, as its controllers know it. Its node has the same name. */
export interface Instance {
  name: string;
  group: string;
  controlPlane: boolean;
  version: string;
  template: string;
  image?: string;
  createdAt: number;
  hasProviderId?: boolean;
  deleting?: boolean;
  /** Why it does not boot, or why its drain does not end. */
  trouble?: string;
}

/** What can be wrong with the infrastructure. */
export interface Conditions {
  /** Machines of this role and version do not bootstrap. */
  boot?: { controlPlane: boolean; version: string; says: string };
  /** Nothing sets a new Node's providerID. */
  noProviderIds?: boolean;
}

export const addressesBehind = ({ members, machines }: World, endpoint: string): string[] =>
  members
    .flatMap((name) => machines.get(name)?.address ?? [])
    .filter((address) => endpoint === BALANCER || address === endpoint);

export function isReady(world: World, { name, controlPlane, hasProviderId, deleting }: Instance): boolean {
  const machine = world.machines.get(name);
  if (!machine || !hasProviderId || deleting || !world.store.tables.minions.get(name)?.ready) return false;
  return !controlPlane || !!servingVersion(world, machine);
}

/** kubeadm's kubelet is the one in the image. RKE2 downloads the version that it is told to. */
function kubeletOf({ kind, catalogue }: Shape, { image, version }: Instance): string {
  if (!image || kind === "RKE2ControlPlane") return version;
  return catalogue?.[image] ?? /v1\.\d+\.\d+/.exec(image)?.[0] ?? version;
}

export function boot(world: World, shape: Shape, instance: Instance, endpoint: string, faults: Conditions): void {
  const { name, controlPlane, version, createdAt } = instance;
  if (!world.machines.has(name) && world.time.reached(createdAt + BOOTS_IN)) {
    const broken = faults.boot?.controlPlane === controlPlane && faults.boot.version === version;
    const lost = !addressesBehind(world, endpoint).length;
    instance.trouble = broken ? faults.boot?.says : lost ? "Failed to apply bootstrap" : undefined;
    const node = { name, controlPlane, kubelet: kubeletOf(shape, instance), manifests: version };
    if (!instance.trouble) world.time.after(0, () => world.machines.has(name) || addNode(world, node));
  }
  instance.hasProviderId ||= world.machines.has(name) && !faults.noProviderIds;
}

/** Cordons and evicts, within budgets. Bare pods go too, as with `--force`. Returns whether the machine is gone. */
export function drainAndDelete(world: World, instance: Instance): boolean {
  const { store } = world;
  const [node, machine] = [store.tables.minions.get(instance.name), world.machines.get(instance.name)];
  if (!node || !machine) return true;
  update(store, node, { unschedulable: true });
  const pods = [...store.tables.pods.values()].filter(
    (pod) => pod.node === node.name && pod.owner !== "DaemonSet" && pod.owner !== "Node",
  );
  instance.trouble = undefined;
  for (const pod of pods.filter(({ terminating }) => !terminating)) {
    const guarded = store.tables.workloads.get(`${pod.namespace}/${pod.labels.app}`);
    if (guarded && healthyPods(store, guarded) - Number(pod.ready) < (guarded.minAvailable ?? 0)) {
      instance.trouble = `Drain not completed yet:\n* Pod ${pod.namespace}/${pod.name}: cannot evict pod as it would violate the pod's disruption budget.`;
    } else update(store, pod, { terminating: true });
  }
  if (pods.length && node.ready) return false;
  powerOff(machine);
  world.machines.delete(node.name);
  world.members = world.members.filter((name) => name !== node.name);
  remove(store, store.tables.minions, node);
  // The control plane takes note of its loss at the next event.
  world.time.after(0);
  return true;
}
