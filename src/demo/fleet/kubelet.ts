import { asReported } from "../../facts/version.ts";
import { SECOND } from "../../runtime/clock.ts";
import { isUp, type Machine } from "./machine.ts";
import { minor } from "./releases.ts";
import { fresh, keyOf, type PodObject, put, remove, stopRenewing, update } from "./store.ts";
import type { World } from "./world.ts";

const RESTART_SEC = 10 * SECOND;
const REPORTS_AFTER = 2 * SECOND;
const POD_STARTS_IN = 2 * SECOND;
const POD_STOPS_IN = SECOND;

export function log({ time }: World, machine: Machine, unit: string, text: string): void {
  const [, day, month, , clock] = new Date(time.now).toUTCString().split(" ");
  machine.journal.push({ at: time.now, line: `${month} ${day} ${clock} ${machine.name} ${unit}: ${text}` });
}

export function stopKubelet(machine: Machine): void {
  machine.kubelet = { ...machine.kubelet, state: "stopped" };
}

/** As `systemctl restart kubelet`. systemd starts one that exits again and again. */
export function startKubelet(world: World, machine: Machine, restarts = 0): void {
  stopKubelet(machine);
  if (machine.held) return;
  const { time } = world;
  const version = asReported(machine.files.kubelet);
  log(world, machine, "systemd[1]", "Started kubelet.service - kubelet: The Kubernetes Node Agent.");
  const pid = ++world.lastPid;
  const stamp = new Date(time.now).toISOString().replace(/^\d+-(\d+)-(\d+)T(.*)Z/, "$1$2 $3000");
  const klog = (level: string, text: string) =>
    log(world, machine, `kubelet[${pid}]`, `${level}${stamp} ${pid} ${text}`);
  if (machine.kubeletFault?.version === version) {
    klog("E", `run.go:74] ${machine.kubeletFault.error}`);
    log(world, machine, "systemd[1]", "kubelet.service: Main process exited, code=exited, status=1/FAILURE");
    log(world, machine, "systemd[1]", "kubelet.service: Failed with result 'exit-code'.");
    const crashed = Object.assign(machine.kubelet, { state: "crashing", restarts });
    time.after(RESTART_SEC, () => machine.kubelet === crashed && startKubelet(world, machine, restarts + 1));
    return;
  }
  klog("I", `server.go:484] "Kubelet version" kubeletVersion="${version}"`);
  // Another minor hashes containers differently, and restarts the static pods a little after it has reported.
  if (minor(version) !== minor(machine.kubelet.version) && machine.staticPods.size) {
    time.after(2 * REPORTS_AFTER, () => machine.staticPods.clear());
  }
  machine.kubelet = { state: "running", version, startedAt: time.now, restarts };
}

export function powerOff(machine: Machine): void {
  machine.on = false;
  machine.job = undefined;
  machine.staticPods.clear();
  machine.containers.clear();
  stopKubelet(machine);
}

export function powerOn(world: World, machine: Machine): void {
  machine.on = true;
  startKubelet(world, machine);
}

function syncPods({ store, time }: World, machine: Machine, pods: readonly PodObject[]): void {
  const wanted = new Set(pods.filter(({ terminating }) => !terminating).map(({ uid }) => uid));
  for (const [uid, container] of machine.containers) {
    if (!wanted.has(uid)) container.endsAt ??= time.now + POD_STOPS_IN;
    if (container.endsAt !== undefined && time.reached(container.endsAt)) machine.containers.delete(uid);
  }
  for (const pod of pods) {
    if (pod.terminating) {
      if (!machine.containers.has(pod.uid)) remove(store, store.tables.pods, pod);
      continue;
    }
    const container = machine.containers.get(pod.uid) ?? { pod: keyOf(pod), readyAt: time.now + POD_STARTS_IN };
    machine.containers.set(pod.uid, container);
    update(store, pod, { ready: time.reached(container.readyAt) && !pod.crashing && !pod.waiting });
  }
}

function mirrorStaticPods({ store, time }: World, machine: Machine): void {
  for (const [app, { version, readyAt }] of machine.staticPods) {
    const name = `${app}-${machine.name}`;
    const status = { image: `registry.k8s.io/${app}:${version}`, ready: readyAt <= time.now };
    const pod = store.tables.pods.get(`kube-system/${name}`);
    if (pod) update(store, pod, status);
    else {
      const identity = fresh(store, "kube-system", name);
      put(store.tables.pods, { ...identity, ...status, app, owner: "Node", node: machine.name, labels: {} });
    }
  }
}

/** A kubelet that does not reach the API leaves its statuses stale and its pods' processes as they are. */
export function syncKubelet(world: World, machine: Machine, pods: readonly PodObject[], apiUp: boolean): void {
  const { store, time } = world;
  const { state, startedAt, version } = machine.kubelet;
  const node = store.tables.minions.get(machine.name);
  const lease = store.tables.leases.get(`kube-node-lease/${machine.name}`);
  if (!node || !lease) return;
  if (!apiUp || !isUp(machine) || state !== "running" || !time.reached(startedAt + REPORTS_AFTER)) {
    stopRenewing(lease, time.now);
    machine.silentSince ??= time.now;
    return;
  }
  machine.silentSince = undefined;
  if (!lease.every) update(store, lease, { renewedAt: time.now, every: 10 * SECOND });
  update(store, node, { ready: true, version, reporter: startedAt });
  if (!world.distribution.embedded) mirrorStaticPods(world, machine);
  syncPods(world, machine, pods);
}
