import { existsSync, rmSync } from "node:fs";
import { BALANCED_API, LOCAL_API, startAgent } from "./agent.js";
import { runCharts } from "./charts.js";
import { endComponents, startComponent } from "./components.js";
import { etcdDirOf, etcdReady, startEtcd, usesEtcd } from "./datastore.js";
import { startKine } from "./kine.js";
import { createShared, issue, SHARED, writeKubeconfig } from "./pki.js";
import { stageRuntime } from "./runtime.js";
import { takeSnapshot } from "./snapshots.js";
import { fetchShared, keepToken, listen } from "./supervisor.js";
import { fatal, flags, https, log, persist, read } from "./system.js";

async function datastoreFlags(node, tls) {
  if (!usesEtcd(node)) return { "etcd-servers": await startKine(node) };
  const client = await issue(`${tls}/etcd/client`, `${tls}/etcd/server-ca`, "/CN=etcd-client");
  const elsewhere = node.settings["disable-etcd"] && new URL(node.settings.server).hostname;
  if (!elsewhere) await startEtcd(node);
  return {
    "etcd-servers": `https://${elsewhere || "127.0.0.1"}:2379`,
    "etcd-cafile": `${tls}/etcd/server-ca.crt`,
    "etcd-certfile": `${client}.crt`,
    "etcd-keyfile": `${client}.key`,
  };
}

function startApiServer(node, tls, datastore) {
  const args = flags({
    ...datastore,
    version: node.version,
    "advertise-address": node.address,
    "allow-privileged": true,
    "authorization-mode": "Node,RBAC",
    "client-ca-file": `${tls}/client-ca.crt`,
    "encryption-provider-config": `${node.data}/server/cred/encryption-config.json`,
    "kubelet-client-certificate": `${tls}/client-admin.crt`,
    "kubelet-client-key": `${tls}/client-admin.key`,
    "kubelet-preferred-address-types": "InternalIP",
    "service-account-issuer": "https://kubernetes.default.svc.cluster.local",
    "service-account-key-file": `${tls}/service.key`,
    "service-account-signing-key-file": `${tls}/service.key`,
    "service-cluster-ip-range": node.settings["service-cidr"] ?? "10.43.0.0/16",
    "tls-cert-file": `${tls}/serving-kube-apiserver.crt`,
    "tls-private-key-file": `${tls}/serving-kube-apiserver.key`,
  });
  const probe = { httpGet: { host: "127.0.0.1", port: 6443, path: "/readyz", scheme: "HTTPS" } };
  startComponent(
    node,
    "kube-apiserver",
    [...args, ...node.settings["kube-apiserver-arg"].map((arg) => `--${arg}`)],
    probe,
  );
}

async function startControllers(node, tls) {
  const manager = {
    "root-ca-file": `${tls}/server-ca.crt`,
    "service-account-private-key-file": `${tls}/service.key`,
    "use-service-account-credentials": true,
  };
  for (const [name, own] of Object.entries({ "controller-manager": manager, scheduler: {} })) {
    if (node.settings[`disable-${name}`]) continue;
    const identity = await issue(`${tls}/client-${name}`, `${tls}/client-ca`, `/CN=system:kube-${name}`);
    const kubeconfig = writeKubeconfig(
      `${node.data}/server/cred/${name}.kubeconfig`,
      LOCAL_API,
      `${tls}/server-ca`,
      identity,
    );
    // As upstream, a lone k3s server on SQLite elects no leader.
    startComponent(
      node,
      `kube-${name}`,
      flags({ kubeconfig, "bind-address": "127.0.0.1", "leader-elect": usesEtcd(node), ...own }),
    );
  }
}

function markRoles(node, api) {
  const member = usesEtcd(node) && !node.settings["disable-etcd"];
  const roles = [
    ...(member ? ["etcd"] : []),
    ...(node.settings["disable-apiserver"] ? [] : ["control-plane", "master"]),
  ];
  const labels = Object.fromEntries(roles.map((role) => [`node-role.kubernetes.io/${role}`, "true"]));
  const annotations = member ? { [`etcd.${node.program}.cattle.io/node-name`]: read(`${etcdDirOf(node)}/name`) } : {};
  const patch = { method: "PATCH", type: "application/merge-patch+json", body: { metadata: { labels, annotations } } };
  return persist("Waiting for control-plane node startup", () => api(`/api/v1/nodes/${node.name}`, patch));
}

/** Resolves when upstream would tell systemd so: etcd and an API server answer. The Node and the charts may lag. */
export async function startServer(node) {
  const { data, program, settings } = node;
  const [server, tls] = [`${data}/server`, `${data}/server/tls`];
  if (settings["disable-etcd"] && !settings.server) fatal("invalid flag use; --server is required with --disable-etcd");
  if (existsSync(`${data}/force-restart`)) {
    await endComponents(node, ["etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler"]);
  } else if (program === "rke2" && !settings["disable-etcd"] && !existsSync(`${etcdDirOf(node)}/name`)) {
    await endComponents(node, ["etcd", "kube-apiserver"]);
  }
  for (const flag of ["force-restart", "server/db/reset-flag"]) rmSync(`${data}/${flag}`, { force: true });

  if (settings.server && !existsSync(`${server}/token`)) await fetchShared(node, server);
  await createShared(node);
  keepToken(node);
  const names = ["127.0.0.1", "localhost", node.address, "10.96.0.1", "kubernetes", ...settings["tls-san"]];
  await issue(`${tls}/serving-kube-apiserver`, `${tls}/server-ca`, "/CN=kube-apiserver", names);
  const admin = await issue(`${tls}/client-admin`, `${tls}/client-ca`, "/O=system:masters/CN=system:admin");
  writeKubeconfig(`/etc/rancher/${program}/${program}.yaml`, LOCAL_API, `${tls}/server-ca`, admin);
  await listen(node, {
    "/bootstrap": () => Object.fromEntries(SHARED.map((path) => [path, read(`${server}/${path}`)])),
    "/db/snapshot": (request) => takeSnapshot(node, request),
  });

  const runtime = await stageRuntime(node);
  const serves = !settings["disable-apiserver"];
  const url = serves ? LOCAL_API : BALANCED_API;
  const login = { ca: read(`${tls}/server-ca.crt`), cert: read(`${admin}.crt`), key: read(`${admin}.key`) };
  const api = (path, options) => https(url + path, { ...login, ...options });
  const datastore = await datastoreFlags(node, tls);
  await startAgent(node, runtime, tls, url);
  if (usesEtcd(node) && !settings["disable-etcd"]) await etcdReady(node);
  markRoles(node, api);
  if (!serves) return;
  startApiServer(node, tls, datastore);
  await persist("Waiting for API server to become available", () => api("/readyz"));
  log("info", "Kube API server is now running");
  await startControllers(node, tls);
  runCharts(node, runtime, api);
}
