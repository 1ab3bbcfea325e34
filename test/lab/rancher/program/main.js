// The lab's stand-in for `rke2` and `k3s`. launcher.c passes it the release, and the name that it was called by.
import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { rmSync } from "node:fs";
import { basename } from "node:path";
import { BALANCED_API, startAgent } from "./agent.js";
import { SOCKET, stageRuntime } from "./runtime.js";
import { startServer } from "./server.js";
import { nodeOf } from "./settings.js";
import { resetCluster, saveSnapshot } from "./snapshots.js";
import { fetchShared, requireSameToken } from "./supervisor.js";
import { fatal, https, log, persist, read, stopChildren } from "./system.js";

const [version, calledAs, ...given] = process.argv.slice(2);
const release = JSON.parse(read(`/opt/lab/releases/${version}/release.json`));
const { program } = release;
const TOOLS = program === "k3s" ? ["kubectl", "crictl", "ctr"] : [];
const [command, ...words] = TOOLS.includes(basename(calledAs)) ? [basename(calledAs), ...given] : given;
const commit = createHash("sha1")
  .update(version)
  .digest("hex")
  .slice(0, program === "k3s" ? 8 : 40);

async function serve(start) {
  log("info", `Starting ${program} ${version} (${commit})`);
  // A stopped RKE2 unit reads "failed".
  process.on("SIGTERM", () => stopChildren().then(() => process.exit(program === "rke2" ? 1 : 0)));
  await start();
  log("info", `${program} is up and running`);
  process.kill(process.ppid, "SIGUSR1");
}

async function joinAsAgent(node) {
  if (!node.settings.server) fatal("--server is required");
  // It signs its own certificates, which upstream has a server do.
  const borrowed = "/run/k3s/authorities";
  await fetchShared(node, borrowed);
  const login = await startAgent(node, await stageRuntime(node), `${borrowed}/tls`, BALANCED_API);
  rmSync(borrowed, { recursive: true });
  await persist("Waiting for API server to become available", () => https(`${BALANCED_API}/readyz`, login));
}

function server(node) {
  const { "cluster-reset": reset, "cluster-reset-restore-path": snapshot } = node.settings;
  if (snapshot && !reset) fatal("invalid flag use; --cluster-reset required with --cluster-reset-restore-path");
  requireSameToken(node);
  return reset ? resetCluster(node) : serve(() => startServer(node));
}

function tool() {
  const defaults = {
    KUBECONFIG: "/etc/rancher/k3s/k3s.yaml",
    CONTAINERD_ADDRESS: SOCKET,
    CONTAINERD_NAMESPACE: "k8s.io",
    CONTAINER_RUNTIME_ENDPOINT: `unix://${SOCKET}`,
  };
  const options = { stdio: "inherit", env: { ...defaults, ...process.env } };
  process.exit(spawnSync(`/opt/lab/releases/${version}/runtime/bin/${command}`, words, options).status ?? 1);
}

try {
  if (["-v", "--version"].includes(command))
    console.log(`${program} version ${version} (${commit})\ngo version go1.22.5`);
  else if (command === "server") await server(nodeOf(release, words));
  else if (command === "agent") await serve(() => joinAsAgent(nodeOf(release, words)));
  else if (command === "etcd-snapshot" && words[0] === "save") await saveSnapshot(nodeOf(release, words.slice(1)));
  else if (TOOLS.includes(command)) tool();
  else fatal(`${program} stand-in: "${given.join(" ")}" is not implemented`);
} catch (error) {
  fatal(error.message);
}
