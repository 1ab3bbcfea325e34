import { linuxNodes, TEMPLATE_HASH } from "./controllers.ts";
import type { LeaseObject, NodeObject, PodObject, Store, Stored, WorkloadObject } from "./store.ts";
import { healthyPods, lastRenewal, podsOf } from "./store.ts";

/** Stored objects as the API server sends them. */

export const metadataOf = ({ namespace, name, uid, modified }: Stored, more: object = {}) => ({
  name,
  namespace: namespace || undefined,
  uid,
  resourceVersion: String(modified),
  ...more,
});

const roleLabels = ({ controlPlane, roles = controlPlane ? ["control-plane"] : [] }: NodeObject) =>
  Object.fromEntries(roles.map((role) => [`node-role.kubernetes.io/${role}`, ""]));

export const renderNode = (node: NodeObject) => ({
  metadata: metadataOf(node, {
    labels: { ...node.labels, ...roleLabels(node) },
    annotations: { ...node.annotations },
  }),
  spec: {
    unschedulable: node.unschedulable || undefined,
    taints: [
      ...(node.tainted ? ["node-role.kubernetes.io/control-plane"] : []),
      ...(node.unschedulable ? ["node.kubernetes.io/unschedulable"] : []),
    ]
      .map((key) => ({ key, effect: "NoSchedule" }))
      .concat((node.shunned ?? []).map((key) => ({ key, effect: "PreferNoSchedule" }))),
  },
  status: {
    conditions: [
      node.ready
        ? { type: "Ready", status: "True", message: "kubelet is posting ready status" }
        : { type: "Ready", status: "Unknown", message: "Kubelet stopped posting node status." },
    ],
    addresses: [{ type: "InternalIP", address: node.address }],
    nodeInfo: {
      kubeletVersion: node.version,
      operatingSystem: node.os,
      architecture: node.arch,
      machineID: `machine-${node.name}`,
    },
  },
});

export function renderPod(pod: PodObject) {
  const replicated = pod.owner === "Deployment";
  const owner = replicated
    ? { kind: "ReplicaSet", name: `${pod.app}-${TEMPLATE_HASH}` }
    : { kind: pod.owner, name: pod.app };
  const [reason, message] = (pod.crashing ? "CrashLoopBackOff" : (pod.waiting ?? "")).split(/: (.*)/);
  const container = {
    name: pod.app ?? pod.name,
    restartCount: pod.crashing ? 7 : (pod.restarts ?? 0),
    state: reason ? { waiting: { reason, message } } : { running: {} },
    lastState: pod.restartedAt && { terminated: { finishedAt: new Date(pod.restartedAt).toISOString() } },
  };
  return {
    metadata: metadataOf(pod, {
      labels: replicated ? { ...pod.labels, "pod-template-hash": TEMPLATE_HASH } : pod.labels,
      annotations: pod.owner === "Node" ? { "kubernetes.io/config.mirror": pod.uid } : undefined,
      ownerReferences: pod.owner && [{ ...owner, controller: true }],
      deletionTimestamp: pod.terminating ? new Date(0).toISOString() : undefined,
    }),
    spec: {
      nodeName: pod.node,
      volumes: [
        ...(pod.emptyDir ? [{ emptyDir: {} }] : []),
        ...(pod.persistent ? [{ persistentVolumeClaim: {} }] : []),
      ],
      tolerations: pod.owner === "DaemonSet" ? [{ operator: "Exists" }] : undefined,
    },
    status: {
      phase: pod.node ? "Running" : "Pending",
      conditions: [
        pod.node
          ? { type: "Ready", status: pod.ready ? "True" : "False" }
          : { type: "PodScheduled", status: "False", message: "No node is available." },
      ],
      containerStatuses: pod.node ? [container] : undefined,
    },
  };
}

export function renderWorkload(store: Store, workload: WorkloadObject) {
  const { kind, image, replicas, labels, annotations } = workload;
  const pods = podsOf(store, workload).filter(({ terminating }) => !terminating);
  const [ready, updated] = [healthyPods(store, workload), pods.filter((pod) => pod.image === image).length];
  const counts =
    kind === "DaemonSet"
      ? { desiredNumberScheduled: linuxNodes(store).length, numberReady: ready, updatedNumberScheduled: updated }
      : { replicas: pods.length, readyReplicas: ready, updatedReplicas: updated };
  return {
    metadata: metadataOf(workload, { labels, annotations: { ...annotations }, generation: 1 }),
    spec: { replicas: kind === "DaemonSet" ? undefined : replicas, template: { spec: { containers: [{ image }] } } },
    status: { observedGeneration: 1, ...counts },
  };
}

export function renderBudget(store: Store, workload: WorkloadObject) {
  const { name, replicas, minAvailable = 0 } = workload;
  const currentHealthy = healthyPods(store, workload);
  const disruptionsAllowed = Math.max(0, currentHealthy - minAvailable);
  return {
    metadata: metadataOf(workload),
    spec: { minAvailable, selector: { matchLabels: { app: name } } },
    status: { disruptionsAllowed, currentHealthy, desiredHealthy: minAvailable, expectedPods: replicas },
  };
}

export const renderService = (workload: WorkloadObject) => ({
  metadata: metadataOf(workload),
  spec: { selector: { app: workload.name } },
});

export const renderLease = (lease: LeaseObject, now: number) => ({
  metadata: metadataOf(lease),
  spec: { holderIdentity: lease.holder, renewTime: new Date(lastRenewal(lease, now)).toISOString() },
});
