import { cp, mkdir, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { SILENCE_REGISTRY } from "./faults.ts";
import { startCluster } from "./harness/cluster.ts";
import { run } from "./harness/commands.ts";
import { allReadyOn, apiVersion, nodeStates } from "./team.ts";
import { openTerminal } from "./terminal.ts";

const BREAK_GLASS = ["--reason", "Slack is down", "--yes"];

test("one air-gapped node takes a patch from the CLI over OpenSSH, and is reverted without the database", async () => {
  const cluster = await startCluster({ version: "1.32.2", controlPlanes: 1, workers: 0 });
  onTestFinished(() => cluster.stop());
  const { upkeel, directory, close } = await openTerminal(cluster, {
    releases: "./releases",
    ssh: { transport: "openssh" },
  });
  onTestFinished(close);

  const release = join(directory, "releases/v1.32.3");
  await cp(join(cluster.releasesDirectory, "v1.32.3"), release, { recursive: true, dereference: true });
  await mkdir(join(release, "images/linux/amd64"), { recursive: true });
  const images = ["apiserver", "controller-manager", "scheduler", "proxy"]
    .map((name) => `registry.k8s.io/kube-${name}:v1.32.3`)
    .join(" ");
  await cluster.on(
    "cp1",
    `for image in ${images}; do crictl pull $image; done; ctr -n k8s.io images export /root/all.tar ${images}`,
  );
  await cluster.on("cp1", `ctr -n k8s.io images rm ${images}; ${SILENCE_REGISTRY}`);
  const { identityFile, knownHosts } = cluster.ssh;
  await run([
    "scp",
    "-F",
    "none",
    "-i",
    identityFile,
    "-o",
    `UserKnownHostsFile=${knownHosts}`,
    `root@${cluster.address("cp1")}:all.tar`,
    join(release, "images/linux/amd64"),
  ]);
  await cluster.kubectl("-n", "kube-system", "label", "deployment", "coredns", "app.kubernetes.io/managed-by=Helm");
  await cluster.kubectl("-n", "kube-system", "set", "env", "deployment/coredns", "OURS=yes");

  const kubelet = "bin/linux/amd64/kubelet";
  await writeFile(join(release, kubelet), "cut short");
  const damaged = await upkeel("run", "prod", "1.32", ...BREAK_GLASS);
  expect(damaged.all).toContain("one node, so it is not drained");
  expect(damaged.all).toContain("kubelet: FAILED");
  expect(damaged.status).toBe(1);

  await cp(join(cluster.releasesDirectory, "v1.32.3", kubelet), join(release, kubelet), { dereference: true });
  const upgraded = await upkeel("retry", "prod", ...BREAK_GLASS);
  expect(upgraded.status, upgraded.all).toBe(0);
  expect(upgraded.all).not.toContain("Not tried");
  expect(await nodeStates(cluster)).toEqual(allReadyOn(cluster, "v1.32.3"));
  expect(await apiVersion(cluster)).toBe("v1.32.3");
  expect(
    await cluster.kubectl("-n", "kube-system", "get", "deployment", "coredns", "-o", "jsonpath={..env[*].name}"),
  ).toBe("OURS");

  await rm(join(directory, ".upkeel"), { recursive: true });
  const reverted = await upkeel("rollback", "prod", "--from-nodes", ...BREAK_GLASS);
  expect(reverted.status, reverted.all).toBe(0);
  expect(await nodeStates(cluster)).toEqual(allReadyOn(cluster, "v1.32.2"));
  expect(await apiVersion(cluster)).toBe("v1.32.2");
  const system = await cluster.kubectl(
    "-n",
    "kube-system",
    "get",
    "daemonset/kube-proxy",
    "configmap/kubeadm-config",
    "-o",
    "yaml",
  );
  expect(system).toContain("kube-proxy:v1.32.2");
  expect(system).toContain("kubernetesVersion: v1.32.2");
});
