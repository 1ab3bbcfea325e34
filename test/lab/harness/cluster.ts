import { existsSync } from "node:fs";
import { mkdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { UpkeelError } from "../../../src/runtime/errors.ts";
import { erase, put, run, together } from "./commands.ts";
import { diskOf, execIn, killContainer, listContainers, unmountDisks } from "./container.ts";
import type { Installer } from "./installer.ts";
import { kubeadm } from "./kubeadm.ts";
import { addressOf, HUB, MIRROR, namespaceFileOf, RELEASES } from "./layout.ts";
import { parseVersion } from "./machine.ts";
import { cutLink, listNetworks, mendLink, removeNetwork } from "./network.ts";
import {
  boot,
  CLUSTER_STATE,
  createNode,
  cutSsh,
  generateKey,
  IDENTITY_FILE,
  KNOWN_HOSTS,
  mendSsh,
  powerOff,
} from "./node.ts";
import type { PackageManager } from "./packages.ts";
import { builtVersions } from "./releases.ts";
import { KUBECONFIG, kubectlCommand, type Members, startWorkload } from "./workload.ts";

const optionsSchema = z.object({
  version: z.string().transform(parseVersion),
  /** The hub's load balancer lists three. */
  controlPlanes: z.int().min(1).max(3),
  workers: z.int().min(0).max(30),
  /** Nodes that are installed from packages. The others have raw binaries in /usr/bin. */
  installs: z.record(z.string(), z.enum(["apt", "dnf"])).default({}),
});
export type ClusterOptions = z.input<typeof optionsSchema>;

export interface Cluster extends Members {
  /** `cp1`, `cp2`, …, then `w1`, `w2`, … */
  nodes: readonly string[];
  installs: Readonly<Record<string, PackageManager>>;
  address(node: string): string;
  /** The key opens `root`, and `ops`, who has sudo and a shell that prints a banner. */
  ssh: { identityFile: string; knownHosts: string };
  kubeconfig: string;
  releases: string;
  releasesDirectory: string;
  /** Runs bash as root, not over SSH, so it works during a cut. Resolves to the trimmed output; rejects on failure. */
  on(node: string, command: string, input?: string): Promise<string>;
  kubectl(...args: string[]): Promise<string>;
  /** `kubectl apply` of a manifest's text. */
  apply(manifest: string): Promise<string>;
  /** Kills the node and boots it from its disk. Resolves when sshd and containerd are up; any cut is mended. */
  reboot(node: string): Promise<void>;
  /** Drops the node's SSH connections and refuses new ones. */
  cutSsh(node: string): Promise<unknown>;
  mendSsh(node: string): Promise<unknown>;
  /** Silently drops all of the node's traffic. */
  cutLink(node: string): Promise<unknown>;
  mendLink(node: string): Promise<unknown>;
  /** Removes the nodes. The hub stays, for the next cluster. */
  stop(): Promise<void>;
}

const OPTIONS_FILE = join(CLUSTER_STATE, "options.json");

function clusterOf(options: z.output<typeof optionsSchema>): Cluster {
  const { version } = options;
  const names = (prefix: string, length: number) => Array.from({ length }, (_, index) => `${prefix}${index + 1}`);
  const [controlPlanes, workers] = [names("cp", options.controlPlanes), names("w", options.workers)];
  const nodes = [...controlPlanes, ...workers];
  const known = (node: string) => {
    if (nodes.includes(node)) return node;
    throw new UpkeelError("lab-node", `The cluster has no node "${node}". It has ${nodes.join(", ")}.`);
  };
  Object.keys(options.installs).forEach(known);

  return {
    version,
    controlPlanes,
    workers,
    nodes,
    installs: options.installs,
    address: (node) => addressOf(known(node)),
    ssh: { identityFile: IDENTITY_FILE, knownHosts: KNOWN_HOSTS },
    kubeconfig: KUBECONFIG,
    releases: `${MIRROR}/release`,
    releasesDirectory: RELEASES,
    on: async (node, command, input) => execIn(known(node), command, input),
    kubectl: (...args) => run(kubectlCommand(version, args)),
    apply: (manifest) => run(kubectlCommand(version, ["apply", "-f", "-"]), manifest),
    reboot: async (node) => {
      await powerOff(known(node));
      await boot(node, nodes);
    },
    cutSsh: async (node) => cutSsh(known(node)),
    mendSsh: async (node) => mendSsh(known(node)),
    cutLink: async (node) => cutLink(known(node)),
    mendLink: async (node) => mendLink(known(node)),
    stop: async () => {
      const among = (listed: string[]) => listed.filter((node) => nodes.includes(node));
      await together(among(await listContainers()).map(killContainer));
      await together(among(await listNetworks()).map(removeNetwork));
      await unmountDisks([HUB]);
      await erase(CLUSTER_STATE, ...nodes.map(diskOf));
    },
  };
}

export function parseClusterOptions(given: unknown): z.output<typeof optionsSchema> {
  const parsed = optionsSchema.safeParse(given);
  if (parsed.success) return parsed.data;
  throw new UpkeelError("lab-options", `The lab cannot start that cluster:\n${z.prettifyError(parsed.error)}`);
}

async function requireFreeHub(version: string): Promise<void> {
  if (!existsSync(namespaceFileOf(HUB))) {
    throw new UpkeelError("lab-no-hub", "No hub is up. Run lab tests with `npm run test:lab`.");
  }
  if (existsSync(CLUSTER_STATE)) throw new UpkeelError("lab-busy", "A cluster is already up. Stop it first.");
  if (!(await builtVersions()).includes(version)) {
    throw new UpkeelError("lab-version", `Kubernetes ${version} is not in the lab's cache. Add it to LAB_VERSIONS.`);
  }
}

/** Starts a cluster on the hub. Resolves when the `web` workload is serving. */
export async function startCluster(given: ClusterOptions, installer: Installer = kubeadm): Promise<Cluster> {
  const options = parseClusterOptions(given);
  const cluster = clusterOf(options);
  await requireFreeHub(options.version);
  await mkdir(CLUSTER_STATE);

  try {
    await put(OPTIONS_FILE, JSON.stringify(options));
    await generateKey(IDENTITY_FILE);
    await installer.form(cluster, async (node, layers = []) => {
      await createNode(node, layers);
      await boot(node, cluster.nodes);
    });
    await startWorkload(cluster, installer.staticPods);
    return cluster;
  } catch (error) {
    await cluster.stop();
    throw error;
  }
}

/** The cluster that is already up. Its `version` is the one it started on. */
export async function attachCluster(): Promise<Cluster> {
  if (!existsSync(OPTIONS_FILE)) {
    throw new UpkeelError("lab-no-cluster", "No cluster is up. Start one with `npx tsx test/lab/cli.ts up VERSION`.");
  }
  return clusterOf(parseClusterOptions(JSON.parse(await readFile(OPTIONS_FILE, "utf8"))));
}
