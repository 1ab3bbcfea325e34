import { z } from "zod";
import type { ApiResponse } from "../../kube/api.ts";
import { type Call, findWorkload, LEASE, NODE, notFound, ok, type Route, refuse, WORKLOAD } from "./api-reads.ts";
import { fresh, healthyPods, put, type Stored, update } from "./store.ts";

/** The schemas are strict, so that a write that the simulator would not act on is an error and not a silent success. */

const metadata = z.strictObject({
  name: z.string().optional(),
  resourceVersion: z.string().optional(),
  annotations: z.record(z.string(), z.string().nullable()).default({}),
});

const taints = z.array(z.strictObject({ key: z.string(), effect: z.enum(["NoSchedule", "PreferNoSchedule"]) }));

const nodePatch = z.strictObject({ metadata, spec: z.strictObject({ unschedulable: z.boolean(), taints }).partial() });

const leaseBody = z.object({ metadata, spec: z.strictObject({ holderIdentity: z.string().nullable() }) });

const eviction = z.object({
  kind: z.literal("Eviction"),
  deleteOptions: z.object({ preconditions: z.object({ uid: z.string() }) }).optional(),
});

function patch<T extends Stored>(
  { world, path }: Call,
  object: T | undefined,
  { resourceVersion }: z.infer<typeof metadata>,
  changes: (object: T) => Partial<T>,
): ApiResponse {
  if (!object) return notFound(path);
  if (resourceVersion !== undefined && resourceVersion !== String(object.modified)) {
    return refuse(409, `Operation cannot be fulfilled on "${object.name}": the object has been modified`);
  }
  update(world.store, object, changes(object));
  return ok({});
}

const merged = (present: Record<string, string>, changes: Record<string, string | null>): Record<string, string> =>
  Object.fromEntries(
    Object.entries({ ...present, ...changes }).flatMap(([key, value]) => (value === null ? [] : [[key, value]])),
  );

function patchNode(call: Call, name = ""): ApiResponse {
  const { metadata, spec } = nodePatch.parse(call.body);
  return patch(call, call.world.store.tables.minions.get(name), metadata, (node) => ({
    annotations: merged(node.annotations, metadata.annotations),
    unschedulable: spec.unschedulable ?? node.unschedulable,
    // A merge patch replaces the whole list, so a taint that it leaves out is gone.
    ...(spec.taints && {
      tainted: spec.taints.some(({ key }) => key === "node-role.kubernetes.io/control-plane"),
      shunned: spec.taints.filter(({ effect }) => effect === "PreferNoSchedule").map(({ key }) => key),
    }),
  }));
}

function patchWorkload(call: Call, ...names: string[]): ApiResponse {
  const body = z.strictObject({ metadata }).parse(call.body);
  return patch(call, findWorkload(call, ...names), body.metadata, ({ annotations }) => ({
    annotations: merged(annotations, body.metadata.annotations),
  }));
}

function patchLease(call: Call, namespace = "", name = ""): ApiResponse {
  const { metadata, spec } = leaseBody.parse(call.body);
  const lease = call.world.store.tables.leases.get(`${namespace}/${name}`);
  return patch(call, lease, metadata, () => ({ holder: spec.holderIdentity ?? undefined }));
}

function createLease({ world: { store }, body }: Call, namespace = ""): ApiResponse {
  const { metadata, spec } = leaseBody.parse(body);
  const name = z.string().parse(metadata.name);
  if (store.tables.leases.has(`${namespace}/${name}`)) return refuse(409, `leases "${name}" already exists`);
  const holder = spec.holderIdentity ?? undefined;
  put(store.tables.leases, { ...fresh(store, namespace, name), holder, renewedAt: 0 });
  return { status: 201, body: {} };
}

function evict({ world: { store }, body }: Call, namespace = "", name = ""): ApiResponse {
  const uid = eviction.parse(body).deleteOptions?.preconditions.uid;
  const pod = store.tables.pods.get(`${namespace}/${name}`);
  if (!pod) return notFound(name);
  if (uid && uid !== pod.uid) return refuse(409, `Precondition failed: UID in precondition: ${uid}`);
  const guarded = store.tables.workloads.get(`${namespace}/${pod.labels.app}`);
  if (guarded?.minAvailable !== undefined && pod.node && !pod.terminating) {
    // A pod that is not ready may go while the budget is met, and costs it nothing.
    if (healthyPods(store, guarded) - Number(pod.ready) < guarded.minAvailable) {
      return refuse(429, "Cannot evict pod as it would violate the pod's disruption budget.");
    }
  }
  update(store, pod, { terminating: true });
  return { status: 201, body: {} };
}

export const PATCHES: Route[] = [
  [NODE, patchNode],
  [WORKLOAD, patchWorkload],
  [LEASE, patchLease],
];

export const POSTS: Route[] = [
  [/^\/apis\/coordination\.k8s\.io\/v1\/namespaces\/([^/]+)\/leases$/, createLease],
  [/^\/api\/v1\/namespaces\/([^/]+)\/pods\/([^/]+)\/eviction$/, evict],
];
