import { createHash } from "node:crypto";
import { rmSync } from "node:fs";
import { stringify } from "yaml";
import { child, fatal, LAB_BIN, run, write } from "./system.js";

const manifestOf = ({ data }, name) => `${data}/agent/pod-manifests/${name}.yaml`;

export const binariesOf = ({ number }) => `/opt/lab/kubernetes/${number}`;

/** RKE2 runs a component as a static pod, which outlives it. k3s has them inside its own process, so they fall together. */
export function startComponent(node, name, args, probe) {
  if (node.program === "k3s") {
    return child([name, ...args], {
      path: `${binariesOf(node)}:${LAB_BIN}`,
      onExit: (how) => fatal(`${name} exited: ${how}`),
    });
  }
  const paths = [node.data, "/opt/lab", "/usr/lib", "/usr/lib64", "/usr/sbin", "/run"];
  const container = {
    name,
    image: `index.docker.io/${name === "etcd" ? node.images.etcd : node.images.kubernetes}`,
    command: [name],
    args,
    securityContext: { capabilities: { add: ["NET_ADMIN"] }, privileged: name === "kube-proxy" },
    readinessProbe: probe && { ...probe, periodSeconds: 2 },
    volumeMounts: paths.map((mountPath, index) => ({ name: `dir${index}`, mountPath })),
  };
  const spec = {
    hostNetwork: true,
    priorityClassName: "system-cluster-critical",
    terminationGracePeriodSeconds: 5,
    containers: [container],
    volumes: paths.map((path, index) => ({ name: `dir${index}`, hostPath: { path } })),
  };
  const uid = createHash("md5").update(JSON.stringify(spec)).digest("hex");
  const metadata = { name, namespace: "kube-system", uid, labels: { component: name, tier: "control-plane" } };
  write(manifestOf(node, name), stringify({ apiVersion: "v1", kind: "Pod", metadata, spec }));
}

/** Static pods that are still running from before are ended. */
export async function endComponents(node, names) {
  for (const name of names) {
    rmSync(manifestOf(node, name), { force: true });
    await run("sh", "-c", 'pidof "$1" | xargs -r kill -KILL', "sh", name);
  }
}
