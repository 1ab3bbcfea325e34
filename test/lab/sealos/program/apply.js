// `sealos run` on empty hosts, and `sealos add`.
import { existsSync } from "node:fs";
import { hostsOf, load, mountImages, save, WORKDIR } from "./clusterfile.js";
import { bootstrap, on, send } from "./hosts.js";
import { init, joinMaster, joinWorker } from "./kubeadm.js";

const now = () => new Date().toISOString().replace(/\.\d+/, "");
const group = (role, ips) => (ips.length ? [{ ips: ips.map((ip) => `${ip}:22`), roles: [role, "amd64"] }] : []);

function succeed(documents) {
  const [cluster] = documents;
  cluster.status.phase = "ClusterSuccess";
  cluster.status.conditions = [
    { type: "ApplyClusterSuccess", status: "True", reason: "Ready", lastHeartbeatTime: now() },
  ];
  save(documents);
  for (const ip of hostsOf(cluster, "master").slice(1)) send(cluster, ip, WORKDIR, WORKDIR, ".");
}

export function run(image, { masters, nodes, pk }) {
  if (existsSync(WORKDIR)) throw new Error("the stand-in makes a cluster, but does not upgrade one");
  const cluster = {
    apiVersion: "apps.sealos.io/v1beta1",
    kind: "Cluster",
    metadata: { name: "default", creationTimestamp: now() },
    spec: { hosts: [...group("master", masters), ...group("node", nodes)], image: [image], ssh: { pk, port: 22 } },
    status: { mounts: [] },
  };
  const mounts = mountImages(cluster);
  for (const ip of [...masters, ...nodes]) bootstrap(cluster, mounts, ip);
  init(cluster, masters[0]);
  for (const ip of masters.slice(1)) joinMaster(cluster, ip);
  for (const ip of nodes) joinWorker(cluster, ip);
  succeed([cluster]);
}

export function add({ nodes }) {
  const documents = load();
  const [cluster] = documents;
  const known = [...hostsOf(cluster, "master"), ...hostsOf(cluster, "node")];
  for (const ip of nodes) {
    if (known.includes(ip)) throw new Error(`host ${ip}:22 already joined`);
    on(cluster, ip, "test ! -e /usr/bin/kubelet");
  }
  cluster.spec.hosts.push(...group("node", nodes));
  const mounts = mountImages(cluster);
  for (const ip of nodes) {
    bootstrap(cluster, mounts, ip);
    joinWorker(cluster, ip);
  }
  succeed(documents);
}
