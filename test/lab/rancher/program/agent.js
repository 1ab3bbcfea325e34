import { copyFileSync, mkdirSync } from "node:fs";
import { startComponent } from "./components.js";
import { issue, writeKubeconfig } from "./pki.js";
import { SOCKET, startContainerd } from "./runtime.js";
import { child, fatal, flags, log, read, write } from "./system.js";

export const LOCAL_API = "https://127.0.0.1:6443";
/** The hub's load balancer stands for the one that upstream runs on each node without an API server. */
export const BALANCED_API = "https://10.77.0.1:6443";

const CONFIG = "kubelet.config.k8s.io/v1beta1";

function startKubelet(node, runtime, args) {
  const command = [`${runtime}/bin/kubelet`, ...args];
  if (node.program === "k3s") return child(command, { onExit: (how) => fatal(`kubelet exited: ${how}`) });
  // RKE2 stays up, and its journal says no more than this.
  const onExit = (how) => {
    log("error", `Kubelet exited: ${how}`);
    setTimeout(startKubelet, 5000, node, runtime, args);
  };
  child(command, { logFile: `${node.data}/agent/logs/kubelet.log`, onExit });
}

/** What every node runs. Resolves to the kubelet's login. `tls` holds the cluster's CAs. */
export async function startAgent(node, runtime, tls, server) {
  const { name, settings, program } = node;
  const agent = `${node.data}/agent`;
  const login = async (component, subject) => {
    const identity = await issue(`${agent}/client-${component}`, `${tls}/client-ca`, subject);
    return writeKubeconfig(`${agent}/${component.replace("-", "")}.kubeconfig`, server, `${tls}/server-ca`, identity);
  };
  mkdirSync(`${agent}/pod-manifests`, { recursive: true });
  for (const file of ["client-ca.crt", "server-ca.crt"]) copyFileSync(`${tls}/${file}`, `${agent}/${file}`);
  await startContainerd(node, runtime);

  write(`${agent}/etc/kubelet.conf`, {
    apiVersion: CONFIG,
    kind: "KubeletConfiguration",
    authentication: { x509: { clientCAFile: `${agent}/client-ca.crt` } },
    staticPodPath: `${agent}/pod-manifests`,
    containerRuntimeEndpoint: `unix://${SOCKET}`,
    failSwapOn: false,
    oomScoreAdj: 0,
    maxOpenFiles: 20000,
    imageGCHighThresholdPercent: 100,
    evictionHard: { "nodefs.available": "0%", "imagefs.available": "0%", "nodefs.inodesFree": "0%" },
  });
  const proxy = {
    kubeconfig: await login("kube-proxy", "/CN=system:kube-proxy"),
    "hostname-override": name,
    "cluster-cidr": "10.244.0.0/16",
    "oom-score-adj": 0,
    "conntrack-max-per-core": 0,
    "conntrack-tcp-timeout-established": "0s",
    "conntrack-tcp-timeout-close-wait": "0s",
  };
  startComponent(node, "kube-proxy", flags(proxy));
  const kubelet = {
    version: node.version,
    config: `${agent}/etc/kubelet.conf`,
    kubeconfig: await login("kubelet", `/O=system:nodes/CN=system:node:${name}`),
    "hostname-override": name,
    "node-labels": [`node.kubernetes.io/instance-type=${program}`, ...settings["node-label"]],
    ...(settings["node-taint"].length && { "register-with-taints": settings["node-taint"] }),
  };
  startKubelet(node, runtime, [...flags(kubelet), ...settings["kubelet-arg"].map((arg) => `--${arg}`)]);
  return {
    ca: read(`${agent}/server-ca.crt`),
    cert: read(`${agent}/client-kubelet.crt`),
    key: read(`${agent}/client-kubelet.key`),
  };
}
