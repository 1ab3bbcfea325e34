import { NODE, ok, READS } from "../../src/demo/fleet/api-reads.ts";
import { PATCHES, POSTS } from "../../src/demo/fleet/api-writes.ts";
import { addWorkload } from "../../src/demo/fleet/populate.ts";
import { renderBudget, renderNode, renderPod, renderWorkload } from "../../src/demo/fleet/render.ts";
import { fresh, keyOf, put } from "../../src/demo/fleet/store.ts";

export const REPLICAS = 10;

/**
 * Gives each worker kube-proxy and `podsPerNode` pods of Deployments, every other one of which has a budget. An evicted
 * pod's successor is ready at once, on an upgraded node if one has room.
 */
export function leanApi(world, podsPerNode, tally) {
  const { store } = world;
  const { minions, pods, workloads } = store.tables;
  const nodes = [...minions.values()];
  const workers = nodes.filter(({ controlPlane }) => !controlPlane);
  const onNode = new Map(nodes.map(({ name }) => [name, new Set()]));
  const ofApp = new Map();
  const upgraded = [];
  let turn = 0;

  function place({ kind, namespace, name: app, image }, node) {
    const identity = fresh(store, namespace, `${app}-${store.revision}`);
    const pod = put(pods, { ...identity, owner: kind, app, node, image, labels: { app }, ready: true });
    onNode.get(node).add(pod);
    ofApp.set(app, (ofApp.get(app) ?? new Map()).set(pod.uid, pod));
  }

  function nextSeat() {
    while (upgraded.length && onNode.get(upgraded.at(-1)).size > 2 * podsPerNode) upgraded.pop();
    if (upgraded.length) return upgraded.at(-1);
    while (workers[turn % workers.length].unschedulable) turn++;
    return workers[turn++ % workers.length].name;
  }

  for (let index = 0; index < (workers.length * podsPerNode) / REPLICAS; index++) {
    const budget = index % 2 ? {} : { minAvailable: REPLICAS - 1 };
    addWorkload(store, { kind: "Deployment", name: `app-${index}`, replicas: REPLICAS, ...budget });
  }
  for (const workload of workloads.values()) {
    if (workload.kind === "DaemonSet") for (const { name } of nodes) place(workload, name);
    else for (let count = 0; count < workload.replicas; count++) place(workload, nextSeat());
  }

  function evict(_, namespace, name) {
    const pod = pods.get(`${namespace}/${name}`);
    pods.delete(keyOf(pod));
    onNode.get(pod.node).delete(pod);
    ofApp.get(pod.app).delete(pod.uid);
    place(workloads.get(`${namespace}/${pod.app}`), nextSeat());
    return ok({});
  }

  const [, patchNode] = PATCHES.find(([pattern]) => pattern === NODE);
  function noteUncordon(call, name) {
    const node = minions.get(name);
    const wasOut = node.unschedulable;
    const response = patchNode(call, name);
    if (wasOut && !node.unschedulable && !node.controlPlane) upgraded.push(name);
    return response;
  }

  const rests = new Map();
  const paged = (all, render) => (call, group) => {
    const { limit, continue: token } = call.query;
    const rest = rests.get(token) ?? [...all(call, group)];
    rests.delete(token);
    const items = rest.splice(0, Number(limit)).map(render);
    const next = rest.length ? String(tally.requests) : undefined;
    if (next) rests.set(next, rest);
    return ok({ metadata: { continue: next }, items });
  };
  const withItsPods = (render) => (workload) =>
    render({ tables: { minions, pods: ofApp.get(workload.name) } }, workload);
  const podsIn = ({ query }) => onNode.get(query.fieldSelector?.split("=")[1]) ?? pods.values();
  const ofKind = (_, resource) => [...workloads.values()].filter(({ kind }) => `${kind.toLowerCase()}s` === resource);
  const guarded = () => [...workloads.values()].filter(({ minAvailable }) => minAvailable);

  const routes = {
    GET: [
      [/^\/api\/v1\/pods$/, paged(podsIn, renderPod)],
      [/^\/api\/v1\/nodes$/, paged(() => nodes, renderNode)],
      [/^\/apis\/apps\/v1\/(\w+)$/, paged(ofKind, withItsPods(renderWorkload))],
      [/\/poddisruptionbudgets$/, paged(guarded, withItsPods(renderBudget))],
      ...READS,
    ],
    PATCH: [[NODE, noteUncordon], ...PATCHES],
    POST: [[/^\/api\/v1\/namespaces\/([^/]+)\/pods\/([^/]+)\/eviction$/, evict], ...POSTS],
  };

  return {
    answer(request) {
      const [pattern, route] = routes[request.method].find(([one]) => one.test(request.path));
      tally.requests += 1;
      const response = route({ ...request, world, server: store.version }, ...pattern.exec(request.path).slice(1));
      if (request.method === "GET" && response.status === 200) tally.objects += response.body.items?.length ?? 1;
      return response;
    },
    /** Brings the add-ons' pods to their workloads' images. */
    rollOut() {
      for (const app of ["kube-proxy", "coredns"]) {
        for (const pod of ofApp.get(app).values()) pod.image = workloads.get(`kube-system/${app}`).image;
      }
    },
  };
}
