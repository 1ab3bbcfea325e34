import { HOUR } from "../../runtime/clock.ts";
import type { Files, Machine } from "./machine.ts";
import { etcdOf, minor } from "./releases.ts";
import type { ClusterSpec, NodeSpec, PodSpec, WorkloadSpec } from "./spec.ts";
import { fresh, put, type Store } from "./store.ts";
import type { World } from "./world.ts";

export const SHARED_KUBELET_SETTINGS = { kind: "KubeletConfiguration", cgroupDriver: "systemd" };

const COREFILE = ".:53 {\n  errors\n  kubernetes cluster.local\n  forward . /etc/resolv.conf\n}\n";

export const addonImage = (name: string, version: string): string =>
  name === "kube-proxy"
    ? `registry.k8s.io/kube-proxy:${version}`
    : `registry.k8s.io/coredns/coredns:v1.${minor(version) - 19}.1`;

export const manifestsOf = (version: string): Required<Files["manifests"]> => ({
  etcd: etcdOf(version),
  "kube-apiserver": version,
  "kube-controller-manager": version,
  "kube-scheduler": version,
});

function freeAddress({ machines }: World): string {
  const taken = new Set([...machines.values()].map(({ address }) => address));
  for (let host = 11; host < 255; host++) if (!taken.has(`192.0.2.${host}`)) return `192.0.2.${host}`;
  throw new RangeError("A simulated cluster has at most 244 nodes.");
}

export function addNode(world: World, spec: NodeSpec, tainted = !!spec.controlPlane): void {
  const { store, time } = world;
  const { name, controlPlane = false, kubelet: version = store.version, os = "linux", arch = "amd64" } = spec;
  const identity = { name, address: freeAddress(world), os, arch };
  const machine: Machine = {
    ...identity,
    install: spec.install ?? "binary",
    freeKb: spec.freeKb ?? 40_000_000,
    on: true,
    cutOff: false,
    files: {
      kubelet: version,
      config: { settings: { ...SHARED_KUBELET_SETTINGS, ...spec.settings }, writtenBy: minor(version) },
      manifests: controlPlane ? manifestsOf(spec.manifests ?? store.version) : {},
    },
    configWrittenAt: 0,
    trust: 0,
    held: false,
    data: controlPlane ? store : undefined,
    directories: new Map(),
    arrived: new Set(),
    epoch: 0,
    jobs: new Map(),
    journal: [],
    kubelet: { state: "running", version, startedAt: time.now - HOUR, restarts: 0 },
    staticPods: new Map(),
    containers: new Map(),
    jobFaults: new Map(),
  };
  world.machines.set(name, machine);
  if (controlPlane) world.members.push(name);
  const standing = {
    ready: true,
    labels: spec.labels,
    unschedulable: !!spec.cordoned,
    annotations: { ...spec.annotations },
  };
  put(store.tables.minions, { ...fresh(store, "", name), ...identity, ...standing, controlPlane, tainted, version });
  put(store.tables.leases, { ...fresh(store, "kube-node-lease", name), holder: name, renewedAt: 0 });
}

export function addWorkload(store: Store, { namespace = "default", ...spec }: WorkloadSpec): void {
  const defaults = { replicas: 1, image: `registry.example.com/${spec.name}:1.0.0`, annotations: {} };
  put(store.tables.workloads, { ...defaults, ...spec, ...fresh(store, namespace, spec.name) });
}

export function addBarePod(store: Store, { name, node, labels = {} }: PodSpec): void {
  const image = `registry.example.com/${name}:1.0.0`;
  put(store.tables.pods, { ...fresh(store, "default", name), node, labels, image, ready: false });
}

export function addAddon(store: Store, name: string): void {
  const kind = name === "kube-proxy" ? "DaemonSet" : "Deployment";
  addWorkload(store, { kind, namespace: "kube-system", name, replicas: 2, image: addonImage(name, store.version) });
}

export function populate(world: World, spec: ClusterSpec): void {
  const { store } = world;
  const config = (name: string, data = {}) =>
    put(store.tables.configmaps, { ...fresh(store, "kube-system", name), data });
  for (const node of spec.nodes) addNode(world, node, !!node.controlPlane && spec.nodes.length > 1);
  for (const name of ["kube-controller-manager", "kube-scheduler"]) {
    put(store.tables.leases, { ...fresh(store, "kube-system", name), renewedAt: 0 });
  }
  config("kubelet-config", { kubelet: JSON.stringify(SHARED_KUBELET_SETTINGS) });
  for (const name of spec.addons ?? ["kube-proxy", "coredns"]) {
    config(name, name === "coredns" ? { Corefile: COREFILE } : {});
    addAddon(store, name);
  }
  for (const workload of spec.workloads ?? []) addWorkload(store, workload);
  for (const pod of spec.pods ?? []) addBarePod(store, pod);
}
