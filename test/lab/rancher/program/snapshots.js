import { existsSync, mkdirSync, renameSync, statSync } from "node:fs";
import { endComponents } from "./components.js";
import { etcdctl, etcdDirOf, newMemberName, peerUrlOf, usesEtcd } from "./datastore.js";
import { stageRuntime } from "./runtime.js";
import { callSupervisor, listen, tokenOf } from "./supervisor.js";
import { fatal, flags, LAB_BIN, log, run, write } from "./system.js";

const NO_S3 = "failed to initialize S3 client: the lab has no S3";

const unixTime = () => Math.floor(Date.now() / 1000);

/** What the running server does when asked. */
export async function takeSnapshot(node, { name, directory }) {
  if (!usesEtcd(node) || node.settings["disable-etcd"]) throw new Error("etcd datastore disabled");
  const [usual, file] = [`${node.data}/server/db/snapshots`, `${name}-${node.name}-${unixTime()}`];
  const place = directory ?? node.settings["etcd-snapshot-dir"] ?? usual;
  // Upstream makes only the default directory.
  mkdirSync(usual, { recursive: true, mode: 0o700 });
  await etcdctl(node, "127.0.0.1", "snapshot", "save", `${place}/${file}`);
  return { file };
}

/** `etcd-snapshot save`, which needs the server to be running. */
export async function saveSnapshot(node) {
  const { name = "on-demand", "etcd-snapshot-dir": directory, "etcd-s3": s3 } = node.settings;
  if (s3) fatal(NO_S3);
  if (node.settings["etcd-snapshot-compress"]) fatal("The stand-in compresses no snapshot.");
  const token = tokenOf(node) ?? fatal(`open ${node.data}/server/token: no such file or directory`);
  const { file } = await callSupervisor("127.0.0.1", token, "/db/snapshot", { name, directory }).catch((error) =>
    fatal(`see server log for details: ${error.message}`),
  );
  log("info", `Snapshot ${file} saved.`);
}

function refusalOfReset(node, snapshot, flag) {
  const { settings, data, program } = node;
  if (settings.server) {
    return "cannot perform cluster-reset while server URL is set - remove server from configuration before resetting";
  }
  if (!snapshot) {
    return (
      existsSync(flag) &&
      `Managed etcd cluster membership was previously reset. Start ${program} normally, or delete ${flag}`
    );
  }
  if (!settings.token && !tokenOf(node)) {
    return `${data}/server/token does not exist, please pass --token to complete the restoration`;
  }
  if (settings["etcd-s3"]) return NO_S3;
  if (!existsSync(snapshot)) return `etcd: snapshot path does not exist: ${snapshot}`;
  return statSync(snapshot).isDirectory() && `etcd: snapshot path must be a file, not a directory: ${snapshot}`;
}

/** `server --cluster-reset`: this server becomes etcd's only member, on a snapshot's data or its own. */
export async function resetCluster(node) {
  const [directory, flag] = [etcdDirOf(node), `${node.data}/server/db/reset-flag`];
  const snapshot = node.settings["cluster-reset-restore-path"];
  const refusal = refusalOfReset(node, snapshot, flag);
  if (refusal) fatal(refusal);
  await listen(node, {});
  await stageRuntime(node);
  await endComponents(node, ["etcd", "kube-apiserver"]);
  if (snapshot && node.program === "rke2") write(`${node.data}/force-restart`, "");

  const [old, name] = [`${directory}-old-${unixTime()}`, newMemberName(node)];
  if (existsSync(directory)) renameSync(directory, old);
  const source = snapshot ? [snapshot] : [`${old}/member/snap/db`, "--skip-hash-check"];
  const peer = peerUrlOf(node);
  const member = {
    name,
    "data-dir": directory,
    "initial-cluster": `${name}=${peer}`,
    "initial-advertise-peer-urls": peer,
  };
  await run(`${LAB_BIN}/etcdutl`, "snapshot", "restore", ...source, ...flags(member));
  write(`${directory}/name`, name);
  write(flag, "");
  log("info", "Managed etcd cluster membership has been reset, restart without --cluster-reset flag now.");
  process.exit(0);
}
