import { SECOND } from "../../runtime/clock.ts";
import { COMPONENTS, type Component, isUp, type Machine } from "./machine.ts";
import { type LeaseObject, stopRenewing, update } from "./store.ts";
import type { World } from "./world.ts";

const STARTS_IN = 3 * SECOND;
const LEASE_LASTS = 15 * SECOND;

const runs = (world: World, machine: Machine, name: Component): boolean =>
  isUp(machine) && (machine.staticPods.get(name)?.readyAt ?? Infinity) <= world.time.now;

/** Members that were restored make a quorum only with each other. */
export function isHealthyMember(world: World, machine: Machine): boolean {
  if (!runs(world, machine, "etcd")) return false;
  const peers = world.members.filter((name) => {
    const peer = world.machines.get(name);
    return peer && peer.data === machine.data && runs(world, peer, "etcd");
  });
  return peers.length > world.members.length / 2;
}

/** An API server uses the etcd member beside it, or any if there is none. */
const reachesEtcd = (world: World, machine: Machine): boolean =>
  (machine.files.manifests.etcd ? [machine] : [...world.machines.values()]).some((one) => isHealthyMember(world, one));

/** The version of the machine's API server, if that is ready. */
export const servingVersion = (world: World, machine: Machine): string | undefined =>
  !world.apiAway && runs(world, machine, "kube-apiserver") && reachesEtcd(world, machine)
    ? machine.staticPods.get("kube-apiserver")?.version
    : undefined;

export const isApiUp = (world: World): boolean =>
  [...world.machines.values()].some((machine) => servingVersion(world, machine));

/** A running kubelet makes the static pods match their manifests. */
export function syncStaticPods(world: World, machine: Machine): void {
  for (const name of COMPONENTS) {
    const version = machine.files.manifests[name];
    if (!version) continue;
    if (name === "kube-apiserver" && version === world.brokenApiServer) machine.staticPods.delete(name);
    else if (machine.kubelet.state === "running" && machine.staticPods.get(name)?.version !== version) {
      machine.staticPods.set(name, { version, pid: ++world.lastPid, readyAt: world.time.now + STARTS_IN });
      world.time.after(STARTS_IN);
    }
  }
}

/** The lease of a component, if a process holds it. One whose holder is gone is waited out before another takes it. */
export function lead(world: World, name: Component, apiUp: boolean): LeaseObject | undefined {
  const lease = world.store.tables.leases.get(`kube-system/${name}`);
  if (!lease) return undefined;
  const candidates = [...world.machines.values()].flatMap((machine) => {
    const process = apiUp && runs(world, machine, name) && machine.staticPods.get(name);
    return process ? { holder: `${machine.name}_${process.pid}`, readyAt: process.readyAt } : [];
  });
  if (lease.every && candidates.some(({ holder }) => holder === lease.holder)) return lease;
  stopRenewing(lease, world.time.now);
  const [next] = candidates.toSorted((a, b) => a.readyAt - b.readyAt);
  if (!next || !world.time.reached(Math.max(lease.renewedAt, next.readyAt) + LEASE_LASTS)) return undefined;
  update(world.store, lease, { holder: next.holder, renewedAt: world.time.now, every: 2 * SECOND });
  return lease;
}
