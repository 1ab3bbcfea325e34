import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { sh } from "../../../src/runtime/shell.ts";
import { source } from "./cache.ts";
import { put, run, together, until } from "./commands.ts";
import { execIn } from "./container.ts";
import { HUB, harnessFile, WEB_SERVICE } from "./layout.ts";
import { inNetworkOf } from "./network.ts";
import { CLUSTER_STATE } from "./node.ts";
import { binaryOf } from "./releases.ts";

export const KUBECONFIG = join(CLUSTER_STATE, "kubeconfig");
const FIRST = "cp1";

/** Goes through the load balancer, from wherever it is called. */
export const kubectlCommand = (version: string, args: readonly string[]) =>
  inNetworkOf(HUB, [
    binaryOf(version, "kubectl"),
    `--kubeconfig=${KUBECONFIG}`,
    `--cache-dir=${join(CLUSTER_STATE, "kubectl")}`,
    ...args,
  ]);

export interface Members {
  version: string;
  controlPlanes: readonly string[];
  workers: readonly string[];
}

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

/** Resolves when every pod is ready and the web Service answers on every node. */
export async function startWorkload({ version, controlPlanes, workers }: Members): Promise<void> {
  const kubectl = (line: string, ...more: string[]) => run(kubectlCommand(version, [...line.split(" "), ...more]));
  const poll = (what: string, line: string) => until(what, () => kubectl(`${line} --timeout=10s`));

  await poll("the nodes to be Ready", "wait --for=condition=Ready nodes --all");
  // The taint outlasts NotReady by some seconds, and the pods would all land on the first node to lose it.
  await until("the nodes to lose their not-ready taint", async () => {
    const taints = await kubectl("get nodes -o jsonpath={..taints[*].key}");
    if (taints.includes("not-ready")) throw new Error(taints);
  });
  if (workers.length === 0) await kubectl("taint nodes --all node-role.kubernetes.io/control-plane-");
  await until("the workload to be accepted", () => kubectl("apply -f", harnessFile("workload.yaml")));
  await poll("the web pods", "rollout status deployment/web");
  await until("each control plane's four static pods", async () => {
    const pods = await kubectl("get pods -n kube-system -l tier=control-plane -o name");
    if (pods.split("\n").length < 4 * controlPlanes.length) throw new Error(pods);
  });
  await poll("the system's pods", "wait --for=condition=Ready pods --all -n kube-system");
  await together(
    [...controlPlanes, ...workers].map((node) =>
      until(`the web Service on ${node}`, () => execIn(node, `curl -fsS -m 1 ${WEB_SERVICE}`)),
    ),
  );
}
