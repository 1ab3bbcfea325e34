import { randomBytes } from "node:crypto";
import { appendFile, readFile } from "node:fs/promises";
import { join } from "node:path";
import { put, run, until } from "./commands.ts";
import { createDisk, diskOf, execIn, killContainer, rootOf, startContainer } from "./container.ts";
import { addressOf, podSubnetOf, STATE } from "./layout.ts";
import { removeNetwork, wire } from "./network.ts";

/** The files of the cluster that is up. */
export const CLUSTER_STATE = join(STATE, "cluster");
export const IDENTITY_FILE = join(CLUSTER_STATE, "id_ed25519");
export const KNOWN_HOSTS = join(CLUSTER_STATE, "known_hosts");

const REFUSE_SSH = "INPUT -p tcp --dport 22 -j REJECT --reject-with tcp-reset";

export const generateKey = (path: string) => run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "", "-f", path]);

function cniConfig(node: string): string {
  const ipam = { type: "host-local", subnet: podSubnetOf(node), routes: [{ dst: "0.0.0.0/0" }] };
  return JSON.stringify({ cniVersion: "0.4.0", name: "lab", plugins: [{ type: "ptp", ipam }] });
}

export async function createNode(node: string, layers: readonly string[]): Promise<void> {
  // overlayfs does not nest.
  const volumes = Object.fromEntries(
    ["containerd", "kubelet"].map((name) => [`/var/lib/${name}`, join(diskOf(node), name)]),
  );
  await createDisk(node, { init: "lab-init", files: ["node"], layers, volumes });

  const authorized = await readFile(`${IDENTITY_FILE}.pub`, "utf8");
  const files = {
    "etc/hostname": `${node}\n`,
    "etc/hosts": `127.0.0.1 localhost\n${addressOf(node)} ${node}\n`,
    "etc/machine-id": `${randomBytes(16).toString("hex")}\n`,
    "etc/cni/net.d/10-lab.conflist": cniConfig(node),
    "etc/sudoers.d/ops": "ops ALL=(ALL) NOPASSWD: ALL\n",
    "root/.ssh/authorized_keys": authorized,
    "home/ops/.ssh/authorized_keys": authorized,
    // bash reads this file for commands from sshd too, so the banner comes before every command's output.
    "home/ops/.bashrc": `echo "*** ${node}: authorised use only ***"\n`,
  };
  for (const [path, content] of Object.entries(files)) await put(join(rootOf(node), path), content);

  const hostKey = join(rootOf(node), "etc/ssh/ssh_host_ed25519_key");
  await generateKey(hostKey);
  await appendFile(KNOWN_HOSTS, `${addressOf(node)} ${(await readFile(`${hostKey}.pub`, "utf8")).trim()}\n`);
}

/** Resolves when sshd and containerd are up. */
export async function boot(node: string, nodes: readonly string[]): Promise<void> {
  await wire(node, nodes);
  await startContainer(node);
  await until(`${node} to boot`, () => execIn(node, "systemctl is-active ssh && systemctl is-active containerd"));
}

/** As when the power goes: no process is warned, and only the disk is left. */
export async function powerOff(node: string): Promise<void> {
  await killContainer(node);
  await removeNetwork(node);
}

/** The sessions' processes are ended as well, or a client that is only listening would never learn of the cut. */
export const cutSsh = (node: string) =>
  execIn(
    node,
    `set -e
    iptables-legacy -w -C ${REFUSE_SSH} 2>/dev/null || iptables-legacy -w -I ${REFUSE_SSH}
    for pid in $(ss -Htnp state connected sport = :22 | grep -oP '"sshd-\\w+",pid=\\K\\d+'); do kill -KILL $pid || true; done`,
  );

export const mendSsh = (node: string) =>
  execIn(node, `if iptables-legacy -w -C ${REFUSE_SSH}; then iptables-legacy -w -D ${REFUSE_SSH}; fi`);
