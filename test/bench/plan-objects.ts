// Objects as a cluster in use has them.
import { FROM } from "./lean-cluster.ts";

const SINCE = "2027-01-01T00:00:00Z";
const HASH = "7d9c5b8f6";
const UID = "00000000-0000-4000-8000-000000000000";

/** Placeholders that are valid in a name, and as long as what replaces them. */
export const [NODE, APP, TEAM, POD, ZONE] = ["wnnnnn", "app-aaaa", "team-ttt", "ppppp", "zone-z"];

const labels = { app: APP, "app.kubernetes.io/name": APP, "app.kubernetes.io/version": "1.4.2", tier: "backend" };
const probe = (path) => ({ httpGet: { path, port: "http" }, periodSeconds: 10 });

const container = (name) => ({
  name,
  image: `registry.example.com/${TEAM}/${name}:1.4.2`,
  args: ["--listen=:8080", "--config=/etc/app/config.yaml"],
  ports: [{ name: name === APP ? "http" : "proxy", containerPort: name === APP ? 8080 : 15001 }],
  env: Array.from({ length: 8 }, (_, n) => ({ name: `SETTING_${n}`, value: `https://service-${n}.example.com` })),
  resources: { requests: { cpu: "100m", memory: "256Mi" }, limits: { memory: "512Mi" } },
  readinessProbe: probe("/ready"),
  livenessProbe: probe("/live"),
  volumeMounts: [{ name: "config", mountPath: "/etc/app" }],
});

const labelSelector = { matchLabels: { app: APP } };
const podSpec = {
  containers: [container(APP), container("sidecar")],
  volumes: [{ name: "config", configMap: { name: APP } }],
  topologySpreadConstraints: [
    { maxSkew: 1, topologyKey: "topology.kubernetes.io/zone", whenUnsatisfiable: "ScheduleAnyway", labelSelector },
  ],
  affinity: {
    podAntiAffinity: {
      requiredDuringSchedulingIgnoredDuringExecution: [{ topologyKey: "kubernetes.io/hostname", labelSelector }],
    },
  },
};

const condition = (type, status = "True") => ({ type, status, lastTransitionTime: SINCE });

export const pod = (kind) => ({
  metadata: {
    name: `${APP}-${HASH}-${POD}`,
    labels: { ...labels, "pod-template-hash": HASH },
    annotations: { "prometheus.io/scrape": "true", "checksum/config": "0".repeat(64) },
    ownerReferences: [
      { apiVersion: "apps/v1", kind, name: kind === "DaemonSet" ? APP : `${APP}-${HASH}`, uid: UID, controller: true },
    ],
  },
  spec: { ...podSpec, nodeName: NODE },
  status: {
    phase: "Running",
    podIP: "192.0.2.1",
    conditions: ["Initialized", "Ready", "ContainersReady", "PodScheduled"].map((type) => condition(type)),
    containerStatuses: podSpec.containers.map(({ name, image }) => ({
      ...{ name, image, ready: true, started: true, restartCount: 0, state: { running: { startedAt: SINCE } } },
      imageID: `${image}@sha256:${"0".repeat(64)}`,
      containerID: `containerd://${"0".repeat(64)}`,
    })),
  },
});

const workload = (spec, status) => ({
  metadata: { name: APP, labels },
  spec: { ...spec, selector: labelSelector, template: { metadata: { labels }, spec: podSpec } },
  status: { observedGeneration: 1, ...status },
});

export const deployment = (replicas) =>
  workload({ replicas }, { replicas, readyReplicas: replicas, updatedReplicas: replicas, availableReplicas: replicas });

export const daemonSet = (count) =>
  workload({}, { desiredNumberScheduled: count, numberReady: count, updatedNumberScheduled: count });

export const budget = (replicas) => ({
  metadata: { name: APP },
  spec: { maxUnavailable: 1, selector: labelSelector },
  status: {
    ...{ observedGeneration: 1, disruptionsAllowed: 1 },
    ...{ expectedPods: replicas, currentHealthy: replicas, desiredHealthy: replicas - 1 },
  },
});

const room = { cpu: "16", memory: "64Gi", pods: "110", "ephemeral-storage": "200Gi" };

export const node = (name, moreLabels) => ({
  metadata: {
    name,
    labels: { "kubernetes.io/hostname": name, "kubernetes.io/os": "linux", ...moreLabels },
    annotations: { "kubeadm.alpha.kubernetes.io/cri-socket": "unix:///run/containerd/containerd.sock" },
  },
  spec: { taints: null },
  status: {
    capacity: room,
    allocatable: room,
    addresses: [{ type: "InternalIP", address: `${name}.example.com` }],
    conditions: [condition("Ready"), ...["Memory", "Disk", "PID"].map((what) => condition(`${what}Pressure`, "False"))],
    nodeInfo: { kubeletVersion: FROM, operatingSystem: "linux", architecture: "amd64", machineID: `machine-${name}` },
    images: Array.from({ length: 50 }, (_, n) => ({
      names: [`registry.example.com/image-${n}@sha256:${"0".repeat(64)}`, `registry.example.com/image-${n}:1.4.2`],
      sizeBytes: 100e6,
    })),
  },
});
