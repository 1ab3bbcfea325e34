import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { stringify } from "yaml";
import { startComponent } from "./components.js";
import { issue } from "./pki.js";
import { fatal, flags, LAB_BIN, persist, read, run, write } from "./system.js";

export const etcdDirOf = ({ data }) => `${data}/server/db/etcd`;
export const peerUrlOf = ({ address }) => `https://${address}:2380`;
export const isMember = (node) => existsSync(`${etcdDirOf(node)}/member/wal`);

export const usesEtcd = (node) =>
  node.program === "rke2" || isMember(node) || node.settings["cluster-init"] || !!node.settings.server;

export function etcdctl({ data }, host, ...args) {
  const tls = `${data}/server/tls/etcd`;
  const login = { cacert: `${tls}/server-ca.crt`, cert: `${tls}/client.crt`, key: `${tls}/client.key` };
  return run(`${LAB_BIN}/etcdctl`, `--endpoints=https://${host}:2379`, ...flags(login), ...args);
}

export const newMemberName = (node) => `${node.name}-${randomBytes(4).toString("hex")}`;

/** Resolves to the members, itself among them. A server with no data and no `server` founds a cluster of its own. */
async function join(node, name) {
  if (isMember(node) || !node.settings.server) return { "initial-cluster": `${name}=${peerUrlOf(node)}` };
  const { hostname } = new URL(node.settings.server);
  return persist("Waiting to join the etcd cluster", async () => {
    const list = async () => JSON.parse(await etcdctl(node, hostname, "member", "list", "-w", "json")).members;
    const own = (await list()).find(({ peerURLs }) => peerURLs[0] === peerUrlOf(node));
    if (own?.name && own.name !== name) {
      fatal("etcd cluster join failed: duplicate node name found, please use a unique name for this node");
    }
    // The answer comes before the new member counts. A list after it would need that member for a quorum.
    const added = await etcdctl(node, hostname, "member", "add", name, `--peer-urls=${peerUrlOf(node)}`);
    return { "initial-cluster": /ETCD_INITIAL_CLUSTER="(.*)"/.exec(added)[1], "initial-cluster-state": "existing" };
  });
}

export async function startEtcd(node) {
  const [directory, tls] = [etcdDirOf(node), `${node.data}/server/tls/etcd`];
  if (!existsSync(`${directory}/name`)) write(`${directory}/name`, newMemberName(node));
  const name = read(`${directory}/name`);
  const security = async (file, authority) => {
    const path = await issue(`${tls}/${file}`, `${tls}/${authority}`, "/CN=etcd", [
      node.address,
      "127.0.0.1",
      "localhost",
    ]);
    const trust = { "trusted-ca-file": `${tls}/${authority}.crt`, "client-cert-auth": true };
    return { "cert-file": `${path}.crt`, "key-file": `${path}.key`, ...trust };
  };
  if (!existsSync(`${directory}/config`)) {
    const config = {
      name,
      "data-dir": directory,
      "advertise-client-urls": `https://${node.address}:2379`,
      "listen-client-urls": `https://127.0.0.1:2379,https://${node.address}:2379`,
      "listen-metrics-urls": "http://127.0.0.1:2381",
      "listen-peer-urls": peerUrlOf(node),
      "initial-advertise-peer-urls": peerUrlOf(node),
      "client-transport-security": await security("server-client", "server-ca"),
      "peer-transport-security": await security("peer-server-client", "peer-ca"),
      "log-level": "warn",
      ...(await join(node, name)),
    };
    write(`${directory}/config`, stringify(config));
  }
  const probe = { httpGet: { host: "127.0.0.1", port: 2381, path: "/health" } };
  startComponent(node, "etcd", [`--config-file=${directory}/config`], probe);
}

export const etcdReady = (node) =>
  persist("Failed to test data store connection", () => etcdctl(node, "127.0.0.1", "endpoint", "health"));
