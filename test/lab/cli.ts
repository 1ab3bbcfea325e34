import { explain } from "../../src/runtime/errors.ts";
import { attachCluster, parseClusterOptions, startCluster } from "./harness/cluster.ts";
import { inside, keepHub, takeDown } from "./harness/hub.ts";
import { requireRoot, wantedVersions } from "./harness/machine.ts";
import { kubectlCommand } from "./harness/workload.ts";
import { INSTALLERS } from "./installers.ts";

const USAGE = `Usage: tsx test/lab/cli.ts COMMAND

  up [${Object.keys(INSTALLERS).join("|")}] VERSION [CONTROL_PLANES [WORKERS]] [NODE=apt|dnf ...]
                                                             start a cluster and leave it up
  down                                                       remove everything but the cache
  on NODE COMMAND                                            run a command on a node as root, over SSH
  kube ARGS                                                  kubectl
  inside COMMAND                                             run a command in the hub's network`;

async function up(words: string[]): Promise<number> {
  const installer = INSTALLERS[words[0] ?? ""];
  const args = installer ? words.slice(1) : words;
  const [version, controlPlanes = 1, workers = 2] = args.filter((arg) => !arg.includes("="));
  const options = parseClusterOptions({
    version,
    controlPlanes: Number(controlPlanes),
    workers: Number(workers),
    installs: Object.fromEntries(args.filter((arg) => arg.includes("=")).map((arg) => arg.split("="))),
  });
  await keepHub([options.version, ...wantedVersions()], async () => {
    const cluster = await startCluster(options, installer);
    console.log(await cluster.kubectl("get", "nodes", "-o", "wide"));
    console.log(`\nidentityFile: ${cluster.ssh.identityFile}\nknownHosts: ${cluster.ssh.knownHosts}`);
    console.log(`releases: ${cluster.releases}`);
  });
  return 0;
}

async function main([command, ...args]: string[]): Promise<number> {
  if (command === "down") {
    requireRoot();
    await takeDown();
    return 0;
  }
  if (!command || !["up", "on", "kube", "inside"].includes(command) || args.length === 0) {
    console.error(USAGE);
    return 2;
  }
  requireRoot();
  if (command === "up") return up(args);

  const { ssh, address, version } = await attachCluster();
  if (command === "kube") return inside(kubectlCommand(version, args));
  if (command === "inside") return inside(args);
  const [node = "", ...words] = args;
  const client = ["ssh", "-F", "none", "-i", ssh.identityFile, "-o", `UserKnownHostsFile=${ssh.knownHosts}`];
  return inside([...client, `root@${address(node)}`, ...words]);
}

try {
  process.exitCode = await main(process.argv.slice(2));
} catch (error) {
  console.error(explain(error));
  process.exitCode = 1;
}
