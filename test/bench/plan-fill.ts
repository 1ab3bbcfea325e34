import { randomUUID } from "node:crypto";
import { send } from "../../src/kube/calls.ts";
import { REPLICAS } from "./lean-api.ts";
import { FROM, workerName } from "./lean-cluster.ts";
import { APP, budget, daemonSet, deployment, NODE, node, POD, pod, TEAM, ZONE } from "./plan-objects.ts";

export const PODS_PER_NODE = 30;
const DAEMONS = 2;
const TEAMS = 50;
/** etcd takes 128 operations in a transaction, and 1.5 MiB. */
const PUTS_AT_ONCE = 100;

const numbered = (prefix, number, digits) => `${prefix}${String(number).padStart(digits, "0")}`;
const teamName = (index) => numbered("team-", index % TEAMS, 3);
const appOf = (index) => ({ [APP]: numbered("app-", index, 4), [TEAM]: teamName(index) });
const times = (length, make) => Array.from({ length }, (_, index) => make(index));

/**
 * The API server makes one object of each kind, with its defaults and managed fields. The rest are copies of the bytes
 * that it stored, put straight into etcd, since 60,000 writes through the API take minutes.
 */
export async function fill({ api, etcd, prefix }, nodes) {
  const post = (path, body) => send(api, { method: "POST", path, body });
  async function askEtcd(call, body) {
    const response = await fetch(`${etcd}/v3/kv/${call}`, { method: "POST", body: JSON.stringify(body) });
    if (!response.ok) throw new Error(`etcd refused a ${call}: ${await response.text()}`);
    return response.json();
  }

  async function create(path, { status, ...object }) {
    const { metadata } = await post(path, object);
    await send(api, { method: "PATCH", path: `${path}/${metadata.name}/status`, body: { status } });
    // Admission taints a new node as not ready, and no controller is here to take that off.
    if (status.nodeInfo) await send(api, { method: "PATCH", path: `${path}/${metadata.name}`, body: object });
    return metadata;
  }

  async function multiply(path, table, object, copies) {
    const { name, namespace, uid } = await create(path, object);
    const key = [prefix, table, namespace, name].filter(Boolean).join("/");
    const stored = atob((await askEtcd("deleterange", { key: btoa(key), prev_kv: true })).prev_kvs[0].value);
    const copy = (text, changes) =>
      btoa(Object.entries(changes).reduce((sofar, [from, to]) => sofar.replaceAll(from, to), text));
    while (copies.length) {
      const success = copies.splice(0, PUTS_AT_ONCE).map((changes) => ({
        request_put: { key: copy(key, changes), value: copy(stored, { ...changes, [uid]: randomUUID() }) },
      }));
      await askEtcd("txn", { success });
    }
  }

  for (const name of [TEAM, ...times(TEAMS, teamName)]) await post("/api/v1/namespaces", { metadata: { name } });
  await post(`/api/v1/namespaces/${TEAM}/serviceaccounts`, { metadata: { name: "default" } });
  const settings = {
    "kubeadm-config": { ClusterConfiguration: `kubernetesVersion: ${FROM}\netcd:\n  local: {}\n` },
    "kubelet-config": { kubelet: "kind: KubeletConfiguration\ncgroupDriver: systemd\n" },
  };
  for (const [name, data] of Object.entries(settings)) {
    await post("/api/v1/namespaces/kube-system/configmaps", { metadata: { name }, data });
  }

  const workers = nodes - 1;
  const apps = ((PODS_PER_NODE - DAEMONS) * nodes) / REPLICAS;
  const at = (group, resource) => [`${group}/namespaces/${TEAM}/${resource}`, resource];
  const podOf = (app, index, on) => ({ ...appOf(app), [POD]: numbered("", index, 5), [NODE]: workerName(on) });
  await create("/api/v1/nodes", node("cp1", { "node-role.kubernetes.io/control-plane": "" }));
  await multiply(
    ...["/api/v1/nodes", "minions", node(NODE, { "topology.kubernetes.io/zone": ZONE })],
    times(workers, (index) => ({ [NODE]: workerName(index), [ZONE]: `zone-${index % 3}` })),
  );
  await multiply(...at("/apis/apps/v1", "deployments"), deployment(REPLICAS), times(apps, appOf));
  await multiply(...at("/apis/policy/v1", "poddisruptionbudgets"), budget(REPLICAS), times(apps, appOf));
  await multiply(
    ...[...at("/apis/apps/v1", "daemonsets"), daemonSet(workers)],
    times(DAEMONS, (index) => appOf(apps + index)),
  );
  await multiply(
    ...[...at("/api/v1", "pods"), pod("DaemonSet")],
    times(DAEMONS * workers, (index) => podOf(apps + (index % DAEMONS), index, Math.floor(index / DAEMONS))),
  );
  await multiply(
    ...[...at("/api/v1", "pods"), pod("ReplicaSet")],
    times(apps * REPLICAS, (index) => podOf(Math.floor(index / REPLICAS), index, index % workers)),
  );
  return { pods: DAEMONS * workers + apps * REPLICAS, apps };
}
