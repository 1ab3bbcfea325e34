// https://kubernetes.io/docs/tasks/administer-cluster/kubeadm/kubeadm-upgrade/ as a script: no plan, no backup, no pause.
import { setTimeout as delay } from "node:timers/promises";
import { timed } from "./measure.ts";

/** The API goes away while a control plane's kubelet restarts, and an operator would just type the command again. */
async function persistently(command) {
  for (let tries = 1; ; tries++) {
    try {
      return await command();
    } catch (error) {
      if (tries >= 200) throw error;
      await delay(500);
    }
  }
}

/** Resolves with the time inside `kubeadm upgrade apply`. */
export async function upgradeByTheDocs(cluster, versions) {
  let floor = 0;
  const kubectl = (...words) => persistently(() => cluster.kubectl(...words));
  for (const version of versions) {
    const install = (node, ...names) =>
      cluster.on(
        node,
        `set -e; cd /usr/bin; for name in ${names.join(" ")}; do
          curl -fsS -o $name.new ${cluster.releases}/v${version}/bin/linux/amd64/$name; chmod +x $name.new; mv $name.new $name
        done`,
      );
    for (const node of cluster.nodes) {
      await install(node, "kubeadm");
      if (cluster.workers.includes(node)) await persistently(() => cluster.on(node, "kubeadm upgrade node"));
      else floor += await persistently(() => timed(() => cluster.on(node, `kubeadm upgrade apply -y v${version}`)));
      await kubectl("drain", node, "--ignore-daemonsets");
      await install(node, "kubelet", "kubectl");
      await cluster.on(node, "systemctl daemon-reload && systemctl restart kubelet");
      await kubectl("wait", `node/${node}`, `--for=jsonpath={.status.nodeInfo.kubeletVersion}=v${version}`);
      await kubectl("wait", `node/${node}`, "--for=condition=Ready");
      await kubectl("uncordon", node);
    }
  }
  await kubectl("wait", "deployment/web", "--for=jsonpath={.status.readyReplicas}=8");
  return floor;
}
