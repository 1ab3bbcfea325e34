import { join } from "node:path";
import { run, together, until } from "./commands.ts";
import { execIn } from "./container.ts";
import { HUB, harnessFile, WEB_SERVICE } from "./layout.ts";
import { inNetworkOf } from "./network.ts";
import { CLUSTER_STATE } from "./node.ts";
import { binaryOf } from "./releases.ts";

export const KUBECONFIG = join(CLUSTER_STATE, "kubeconfig");
const CONTROL_PLANE = "node-role.kubernetes.io/control-plane";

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

/** Resolves when every pod is ready and the web Service answers on every node. */
export async function startWorkload({ version, controlPlanes, workers }: Members, staticPods: number): Promise<void> {
  const kubectl = (line: string, ...more: string[]) => run(kubectlCommand(version, [...line.split(" "), ...more]));
  const poll = (what: string, line: string) => until(what, () => kubectl(`${line} --timeout=10s`));
  const taints = () => kubectl("get nodes -o jsonpath={..taints[*].key}");

  await poll("the nodes to be Ready", "wait --for=condition=Ready nodes --all");
  // The taint outlasts NotReady by some seconds, and the pods would all land on the first node to lose it.
  await until("the nodes to lose their not-ready taint", async () => {
    const keys = await taints();
    if (keys.includes("not-ready")) throw new Error(keys);
  });
  if (workers.length === 0 && (await taints()).includes(CONTROL_PLANE))
    await kubectl(`taint nodes --all ${CONTROL_PLANE}-`);
  await until("the workload to be accepted", () => kubectl("apply -f", harnessFile("workload.yaml")));
  await poll("the web pods", "rollout status deployment/web");
  await until("each control plane's static pods", async () => {
    const pods = await kubectl("get pods -n kube-system -l tier=control-plane -o name");
    if (pods.split("\n").length < staticPods * controlPlanes.length) throw new Error(pods);
  });
  await poll(
    "the system's pods",
    "wait --for=condition=Ready pods --field-selector=status.phase!=Succeeded -n kube-system",
  );
  await together(
    [...controlPlanes, ...workers].map((node) =>
      until(`the web Service on ${node}`, () => execIn(node, `curl -fsS -m 1 ${WEB_SERVICE}`)),
    ),
  );
}
