import { randomBytes } from "node:crypto";
import { sh } from "../../../src/runtime/shell.ts";
import { source } from "./cache.ts";
import { put, together } from "./commands.ts";
import { execIn } from "./container.ts";
import type { Installer } from "./installer.ts";
import { buildRepositories, installPackages } from "./packages.ts";
import { layerOf } from "./releases.ts";
import { KUBECONFIG, type Members } from "./workload.ts";

const FIRST = "cp1";

/** `provision` boots a node and gives it its binaries. The others do that while the first initialises. */
export async function formCluster(members: Members, provision: (node: string) => Promise<void>): Promise<void> {
  const { version, controlPlanes, workers } = members;
  const certificateKey = randomBytes(32).toString("hex");

  const init = async () => {
    await provision(FIRST);
    const config = source("kubeadm.yaml").replace("VERSION", `v${version}`).replace("CERTIFICATE_KEY", certificateKey);
    await execIn(FIRST, "cat >kubeadm.yaml && kubeadm init --config kubeadm.yaml --upload-certs", config);
    await put(KUBECONFIG, await execIn(FIRST, "cat /etc/kubernetes/admin.conf"));
    return execIn(FIRST, "kubeadm token create --print-join-command");
  };
  const joinCommand = init();

  const joinWorker = async (node: string) => {
    await provision(node);
    await execIn(node, await joinCommand);
  };
  // etcd takes one new member at a time.
  const joinControlPlanes = async () => {
    const others = controlPlanes.slice(1);
    const pull = sh`kubeadm config images pull --kubernetes-version ${version}`.text;
    await together(others.map((node) => provision(node).then(() => execIn(node, pull))));
    for (const node of others) {
      await execIn(node, `${await joinCommand} --control-plane --certificate-key ${certificateKey}`);
    }
  };
  await together([joinCommand, joinControlPlanes(), ...workers.map(joinWorker)]);
}

export const kubeadm: Installer = {
  staticPods: 4,
  async form(cluster, provision) {
    await together([...new Set(Object.values(cluster.installs))].map(buildRepositories));
    await formCluster(cluster, async (node) => {
      const manager = cluster.installs[node];
      await provision(node, manager ? [] : [layerOf(cluster.version)]);
      if (manager) await installPackages(node, manager, cluster.version);
      await execIn(node, "systemctl enable kubelet");
    });
  },
};
