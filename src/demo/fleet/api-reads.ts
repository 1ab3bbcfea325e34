import type { ApiRequest, ApiResponse } from "../../kube/api.ts";
import {
  metadataOf,
  renderBudget,
  renderLease,
  renderNode,
  renderPod,
  renderService,
  renderWorkload,
} from "./render.ts";
import { keyOf, type Stored } from "./store.ts";
import type { World } from "./world.ts";

export interface Call extends ApiRequest {
  world: World;
  /** The version of the API server that answers. */
  server: string;
}

/** A path's pattern, and what answers it, given the pattern's group. */
export type Route = [RegExp, (call: Call, ...groups: string[]) => ApiResponse];

export const ok = (body: unknown): ApiResponse => ({ status: 200, body });

export const refuse = (status: number, message: string): ApiResponse => ({ status, body: { kind: "Status", message } });

export const notFound = (name: string): ApiResponse => refuse(404, `"${name}" not found`);

export const one = <T>(object: T | undefined, name: string, render: (object: T) => unknown): ApiResponse =>
  object ? ok(render(object)) : notFound(name);

/** In the order of their keys, as etcd has them. A page's token is its last key. */
function paged<T extends Stored>({ world, query }: Call, all: Iterable<T>, render: (one: T) => unknown): ApiResponse {
  const left = [...all].filter((object) => keyOf(object) > (query?.continue ?? ""));
  left.sort((a, b) => (keyOf(a) < keyOf(b) ? -1 : 1));
  const page = left.slice(0, Math.min(world.pageSize, Number(query?.limit ?? Infinity)));
  const last = page.length < left.length ? page.at(-1) : undefined;
  return ok({ metadata: { continue: last && keyOf(last) }, items: page.map(render) });
}

function listPods(call: Call): ApiResponse {
  const selector = call.query?.fieldSelector;
  if (selector && !selector.startsWith("spec.nodeName=")) return refuse(400, `field label not supported: ${selector}`);
  const pods = [...call.world.store.tables.pods.values()];
  return paged(call, selector ? pods.filter(({ node }) => selector === `spec.nodeName=${node}`) : pods, renderPod);
}

function configMap({ world: { store } }: Call, name = ""): ApiResponse {
  if (name === "kubeadm-config") {
    return ok({
      data: {
        ClusterConfiguration: `apiVersion: kubeadm.k8s.io/v1beta3\nkubernetesVersion: ${store.version}\netcd:\n  local: {}\n`,
      },
    });
  }
  const found = store.tables.configmaps.get(`kube-system/${name}`);
  return one(found, name, (map) => ({ metadata: metadataOf(map), data: map.data }));
}

const workloadsIn = ({ world }: Call, resource?: string) =>
  [...world.store.tables.workloads.values()].filter(({ kind }) => !resource || `${kind.toLowerCase()}s` === resource);

export const findWorkload = (call: Call, namespace = "", resource = "", name = "") =>
  workloadsIn(call, resource).find((workload) => workload.namespace === namespace && workload.name === name);

export const NODE = /^\/api\/v1\/nodes\/([^/]+)$/;
export const LEASE = /^\/apis\/coordination\.k8s\.io\/v1\/namespaces\/([^/]+)\/leases\/([^/]+)$/;
export const WORKLOAD = /^\/apis\/apps\/v1\/namespaces\/([^/]+)\/(deployments|statefulsets|daemonsets)\/([^/]+)$/;

export const READS: Route[] = [
  [/^\/api\/v1\/pods$/, listPods],
  [NODE, ({ world }, name) => one(world.store.tables.minions.get(name), name, renderNode)],
  [
    LEASE,
    ({ world: { store, time } }, namespace, name) =>
      one(store.tables.leases.get(`${namespace}/${name}`), name, (lease) => renderLease(lease, time.now)),
  ],
  [
    WORKLOAD,
    (call, ...names) =>
      one(findWorkload(call, ...names), names.join("/"), (found) => renderWorkload(call.world.store, found)),
  ],
  [/^\/api\/v1\/nodes$/, (call) => paged(call, call.world.store.tables.minions.values(), renderNode)],
  [
    /^\/apis\/apps\/v1\/(deployments|statefulsets|daemonsets)$/,
    (call, resource) => paged(call, workloadsIn(call, resource), (found) => renderWorkload(call.world.store, found)),
  ],
  [
    /^\/apis\/policy\/v1\/poddisruptionbudgets$/,
    (call) => {
      const guarded = workloadsIn(call).filter(({ minAvailable }) => minAvailable !== undefined);
      return paged(call, guarded, (found) => renderBudget(call.world.store, found));
    },
  ],
  [/^\/api\/v1\/services$/, (call) => paged(call, workloadsIn(call), renderService)],
  [/^\/api\/v1\/events$/, () => ok({ items: [] })],
  [/^\/api\/v1\/namespaces\/kube-system\/configmaps\/([^/]+)$/, configMap],
  [
    /^\/api\/v1\/namespaces\/kube-system$/,
    ({ world }) => ok({ metadata: { name: "kube-system", uid: world.id, resourceVersion: "1" } }),
  ],
  [/\/clusterrolebindings\/kubeadm:cluster-admins$/, () => ok({})],
  [/^\/api\/v1\/(secrets|configmaps|persistentvolumes|namespaces)$/, () => ok({ items: [] })],
  [/^\/apis\/admissionregistration\.k8s\.io\/v1\/\w+webhookconfigurations$/, () => ok({ items: [] })],
  [/^\/apis\/(upgrade\.cattle|ceph\.rook|postgresql\.cnpg|longhorn)\.io\//, ({ path }) => notFound(path)],
  [/^\/metrics$/, () => ok("apiserver_tls_handshake_errors_total 0\n")],
  [/^\/apis\/admissionregistration\.k8s\.io\/v1\/\w+webhookconfigurations$/, () => ok({ items: [] })],
  [/^\/apis\/(ceph\.rook|longhorn|postgresql\.cnpg)\.io\//, ({ path }) => notFound(path)],
  [/^\/version$/, ({ server }) => ok({ gitVersion: server })],
];
