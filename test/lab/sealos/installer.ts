import { readFile } from "node:fs/promises";
import { sh } from "../../../src/runtime/shell.ts";
import type { Cluster } from "../harness/cluster.ts";
import { put, together } from "../harness/commands.ts";
import type { Installer } from "../harness/installer.ts";
import { HUB_ADDRESS } from "../harness/layout.ts";
import { imageOf } from "./cluster-image.ts";
import { buildLayers, EVERY_NODE, FIRST_MASTER } from "./layers.ts";

export const FIRST = "cp1";
export const KEY = "/root/.ssh/id_ed25519";

/** Takes away what a lab node has for plain kubeadm, the mirror of the public registry included. */
export const makeBare = (cluster: Cluster, node: string) =>
  cluster.on(
    node,
    `set -e
    rm -r /usr/bin/crictl /usr/lib/systemd/system/kubelet.service{,.d} /etc/containerd/certs.d/registry.k8s.io
    echo ${HUB_ADDRESS} registry.k8s.io >>/etc/hosts
    systemctl enable --now lab-sealos-network`,
  );

export async function giveKey(cluster: Cluster): Promise<void> {
  await cluster.on(FIRST, `install -m 600 /dev/stdin ${KEY}`, await readFile(cluster.ssh.identityFile, "utf8"));
}

export async function fetchKubeconfig(cluster: Cluster): Promise<void> {
  const admin = await cluster.on(FIRST, "cat /etc/kubernetes/admin.conf");
  await put(cluster.kubeconfig, admin.replace("apiserver.cluster.local", HUB_ADDRESS));
}

/** A cluster as `sealos run` leaves it on hosts that cannot reach the public registry. */
export const sealos: Installer = {
  staticPods: 4,
  async form(cluster, provision) {
    await buildLayers();
    await together(
      cluster.nodes.map(async (node) => {
        await provision(node, node === FIRST ? [FIRST_MASTER, EVERY_NODE] : [EVERY_NODE]);
        await makeBare(cluster, node);
      }),
    );
    await giveKey(cluster);
    const [masters, nodes] = [cluster.controlPlanes, cluster.workers].map((some) =>
      some.map(cluster.address).join(","),
    );
    await cluster.on(
      FIRST,
      sh`sealos run ${imageOf(cluster.version)} --masters ${masters} --nodes ${nodes} -i ${KEY}`.text,
    );
    await fetchKubeconfig(cluster);
  },
};
