import { budgets } from "../../src/checks/budgets.ts";
import { runChecks } from "../../src/checks/check.ts";
import { losses } from "../../src/checks/losses.ts";
import { room } from "../../src/checks/room.ts";
import { storage } from "../../src/checks/storage.ts";
import { prospectOf } from "../../src/checks/subject.ts";
import { webhooks } from "../../src/checks/webhooks.ts";
import { survey } from "../../src/kube/survey.ts";
import { stage, task } from "../../src/planning/build.ts";

/** Objects as the API server renders them, each beside the path that lists it. */

export const at = (path, name, rest, { namespace = "default", ...more } = {}) => ({
  path,
  object: { metadata: { name, namespace, uid: `uid-${name}`, resourceVersion: "7", ...more }, ...rest },
});

export const ownedBy = (kind, name) => ({ ownerReferences: [{ kind, name, uid: `uid-${name}`, controller: true }] });

export const node = (name, { labels = {}, allocatable = {}, annotations = {}, ready = "True", ...spec } = {}) =>
  at(
    "/api/v1/nodes",
    name,
    {
      spec,
      status: {
        allocatable: { cpu: "4", "hugepages-2Mi": "0", memory: "8388608Ki", pods: "110", ...allocatable },
        conditions: [{ type: "Ready", status: ready }],
        nodeInfo: { kubeletVersion: "v1.30.9", operatingSystem: "linux", architecture: "amd64", machineID: name },
      },
    },
    { labels: { "kubernetes.io/hostname": name, "kubernetes.io/os": "linux", ...labels }, annotations },
  );

export const CONTROL_PLANE = "node-role.kubernetes.io/control-plane";
export const CP = node("cp", {
  labels: { [CONTROL_PLANE]: "" },
  taints: [{ key: CONTROL_PLANE, effect: "NoSchedule" }],
});
export const NODES = [CP, node("w1"), node("w2"), node("w3")];

const DEFAULT_TOLERATIONS = ["not-ready", "unreachable"].map((what) => ({
  key: `node.kubernetes.io/${what}`,
  operator: "Exists",
  effect: "NoExecute",
  tolerationSeconds: 300,
}));

export const container = (requests, more = {}) => ({ name: "main", image: "app:1", resources: { requests }, ...more });

export function pod(name, nodeName, { meta, requests, ports, waiting, phase = "Running", ready, ...spec } = {}) {
  const up = ready ?? (!waiting && phase === "Running");
  return at(
    "/api/v1/pods",
    name,
    {
      spec: {
        nodeName,
        priority: 0,
        containers: [container(requests, { ports })],
        ...spec,
        tolerations: [...(spec.tolerations ?? []), ...DEFAULT_TOLERATIONS],
      },
      status: {
        phase,
        conditions: [{ type: "Ready", status: up ? "True" : "False", lastProbeTime: null }],
        containerStatuses: [{ restartCount: 0, state: waiting ? { waiting: { reason: waiting } } : { running: {} } }],
      },
    },
    meta,
  );
}

/** A Deployment with a pod on each of these nodes. A pair gives one pod options of its own. */
export function app(name, homes, { namespace, labels, image = "app:1", replicas = homes.length, ...options } = {}) {
  const meta = {
    namespace,
    labels: { app: name, "pod-template-hash": "5d78c9869d", ...labels },
    ...ownedBy("ReplicaSet", `${name}-5d78c9869d`),
  };
  const spec = { replicas, template: { spec: { containers: [{ image }] } } };
  return [
    at("/apis/apps/v1/deployments", name, { spec, status: { readyReplicas: homes.length } }, { namespace }),
    ...homes.map((home, index) => {
      const [nodeName, own] = [home].flat();
      return pod(`${name}-${index}`, nodeName, { meta, ...options, ...own });
    }),
  ];
}

/** With the counts that the disruption controller would have written. */
export const pdb = (name, spec, [currentHealthy, expectedPods, desiredHealthy], { status, ...meta } = {}) =>
  at(
    "/apis/policy/v1/poddisruptionbudgets",
    name,
    {
      spec: { selector: { matchLabels: { app: name } }, ...spec },
      status: {
        observedGeneration: 1,
        disruptionsAllowed: Math.max(0, currentHealthy - desiredHealthy),
        ...{ currentHealthy, expectedPods, desiredHealthy, ...status },
      },
    },
    { generation: 1, ...meta },
  );

export const avoiding = (name, topologyKey = "kubernetes.io/hostname", more = {}) => ({
  affinity: {
    podAntiAffinity: {
      requiredDuringSchedulingIgnoredDuringExecution: [
        { labelSelector: { matchLabels: { app: name } }, topologyKey, ...more },
      ],
    },
  },
});

export const claiming = (claimName) => ({ volumes: [{ name: "data", persistentVolumeClaim: { claimName } }] });

export const volume = (claim, key, value, { phase = "Bound", namespace = "default" } = {}) =>
  at("/api/v1/persistentvolumes", `pv-${claim}`, {
    spec: {
      claimRef: { kind: "PersistentVolumeClaim", namespace, name: claim },
      nodeAffinity: {
        required: { nodeSelectorTerms: [{ matchExpressions: [{ key, operator: "In", values: [value] }] }] },
      },
    },
    status: { phase },
  });

const LONGHORN = "/apis/longhorn.io/v1beta2";
const IN_LONGHORN = { namespace: "longhorn-system" };

export const longhornVolume = (name, robustness, numberOfReplicas = 3) =>
  at(
    `${LONGHORN}/volumes`,
    name,
    { spec: { numberOfReplicas }, status: { robustness, kubernetesStatus: { namespace: "shop", pvcName: "data" } } },
    IN_LONGHORN,
  );

export const replica = (volumeName, nodeID, { state = "running", ...spec } = {}) =>
  at(
    `${LONGHORN}/replicas`,
    `${volumeName}-r-${nodeID}`,
    {
      spec: { volumeName, nodeID, healthyAt: "2026-03-01T10:00:00Z", failedAt: "", desireState: state, ...spec },
      status: { currentState: state },
    },
    IN_LONGHORN,
  );

export const longhornSetting = (name, value) =>
  at(`${LONGHORN}/namespaces/longhorn-system/settings`, name, { value }, IN_LONGHORN);

export function ceph(checks = {}, lastChecked = "2026-03-01T10:00:00Z", spec = {}) {
  const details = Object.entries(checks).map(([name, message]) => [name, { message, severity: "HEALTH_WARN" }]);
  const health = details.length
    ? { health: "HEALTH_WARN", details: Object.fromEntries(details) }
    : { health: "HEALTH_OK" };
  const object = { spec: { external: {}, ...spec }, status: { phase: "Ready", ceph: { ...health, lastChecked } } };
  return at("/apis/ceph.rook.io/v1/cephclusters", "main", object, { namespace: "rook-ceph" });
}

export const postgres = (instances, readyInstances = instances, { targetPrimary = "pg-1", annotations } = {}) =>
  at(
    "/apis/postgresql.cnpg.io/v1/clusters",
    "pg",
    {
      spec: { instances },
      status: { readyInstances: readyInstances || undefined, currentPrimary: "pg-1", targetPrimary },
    },
    { annotations },
  );

const BUILT_IN = /^\/(api\/v1|apis\/(apps|policy|admissionregistration\.k8s\.io)\/v1)\/\w+$/;

/** Serves these objects in pages. A custom resource of which there is none is not installed. */
export function apiOf(objects) {
  const lists = new Map();
  for (const { path, object } of objects.flat(Infinity))
    (lists.get(path) ?? lists.set(path, []).get(path)).push(object);
  return {
    async request({ path, query }) {
      if (path === "/api/v1/namespaces/kube-system") return { status: 200, body: at(path, "kube-system").object };
      if (lists.has(path) || BUILT_IN.test(path)) {
        const [all, first] = [lists.get(path) ?? [], Number(query.continue ?? 0)];
        const end = first + Number(query.limit);
        const metadata = end < all.length ? { continue: String(end) } : {};
        return { status: 200, body: { metadata, items: all.slice(first, end) } };
      }
      const [, list, name] = /^(.*)\/([^/]+)$/.exec(path);
      const body = lists.get(list)?.find(({ metadata }) => metadata.name === name);
      return body ? { status: 200, body } : { status: 404, body: "404 page not found\n" };
    },
  };
}

export async function subjectOf(objects, { maxUnavailable = 1, drains = true, api = apiOf(objects) } = {}) {
  const facts = await survey(api);
  const lanes = (wanted) =>
    facts.nodes
      .filter(({ controlPlane }) => drains && controlPlane === wanted)
      .map(({ name }) => [name, [task("drain", "drain")]]);
  const stages = [
    ...stage({ id: "workers", limit: maxUnavailable }, lanes(false)),
    ...stage({ id: "cp", limit: 1 }, lanes(true)),
  ];
  const plan = { stages, rules: { maxUnavailable, deleteBarePods: false } };
  return { ...prospectOf(facts, { plan, progress: new Map() }), api };
}

export const CHECKS = [budgets, losses, room, webhooks, storage];

export const findingsOf = async (objects, options?) => runChecks(CHECKS, await subjectOf(objects, options));

/** A line for each finding, without the one on single replicas, which most of these small clusters would get. */
export const linesOf = async (objects, options?) =>
  (await findingsOf(objects, options))
    .filter(({ id }) => id !== "single-replicas")
    .map(({ id, severity, acceptable, summary }) => `${acceptable ? "judgement" : severity} ${id}: ${summary}`);
