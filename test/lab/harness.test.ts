import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import pg from "pg";
import { afterAll, beforeAll, expect, test } from "vitest";
import { startPostgres } from "../postgres-server.ts";
import { attachCluster, type Cluster, startCluster } from "./harness/cluster.ts";
import { run, until } from "./harness/commands.ts";
import { watchService } from "./harness/watch-service.ts";

let cluster: Cluster;
beforeAll(async () => {
  cluster = await startCluster({ version: "1.29.4", controlPlanes: 1, workers: 2, installs: { w1: "apt", w2: "dnf" } });
});
afterAll(() => cluster?.stop());

const sshArgs = (user, node, command) => [
  ...["-F", "none", "-i", cluster.ssh.identityFile, "-o", `UserKnownHostsFile=${cluster.ssh.knownHosts}`],
  ...["-o", "BatchMode=yes", "-o", "ConnectTimeout=2", `${user}@${cluster.address(node)}`, command],
];
const ssh = (user, node, command) => run(["ssh", ...sshArgs(user, node, command)]);
const kubeletPid = (node) => cluster.on(node, "systemctl show -P MainPID kubelet");

test("each node has its own host key, and ops gets a banner and sudo", async () => {
  const lines = (await readFile(cluster.ssh.knownHosts, "utf8")).trim().split("\n");
  expect(new Set(lines.map((line) => line.split(" ")[2])).size).toBe(3);
  expect(await ssh("root", "cp1", "hostname")).toBe("cp1");
  expect(await ssh("ops", "w1", "sudo -n id -un")).toBe("*** w1: authorised use only ***\nroot");
  expect((await attachCluster()).nodes).toEqual(["cp1", "w1", "w2"]);
});

test("the mirror and a PostgreSQL server answer inside the hub", async () => {
  expect(await (await fetch(`${cluster.releases}/stable-1.30.txt`)).text()).toBe("v1.30.3");
  expect((await fetch(`${cluster.releases}/v1.30.99/bin/linux/amd64/kubeadm.sha256`)).status).toBe(404);
  const server = await startPostgres();
  const client = new pg.Client(server.url);
  await client.connect();
  expect((await client.query("select version()")).rows[0].version).toMatch(/^PostgreSQL/);
  await client.end();
  await server.stop();
  await expect(new pg.Client(server.url).connect()).rejects.toThrow("ECONNREFUSED");
});

test("a cut of SSH drops a session, refuses new ones and leaves the Service alone", async () => {
  const watch = watchService(cluster);
  const session = spawn("ssh", sshArgs("ops", "w1", "exec sleep 600"));
  const ended = once(session, "exit");
  await once(session.stdout, "data");
  await cluster.cutSsh("w1");
  expect((await ended)[0]).toBe(255);
  await expect(ssh("root", "w1", "true")).rejects.toThrow("Connection refused");
  await cluster.mendSsh("w1");
  expect(await ssh("root", "w1", "hostname")).toBe("w1");
  const { requests, failures } = await watch.stop();
  expect(requests).toBeGreaterThan(0);
  expect(failures).toEqual([]);
});

test("a cut link swallows packets until it is mended", async () => {
  await cluster.cutLink("w2");
  await expect(ssh("root", "w2", "true")).rejects.toThrow("timed out");
  await cluster.mendLink("w2");
  expect(await until("SSH", () => ssh("root", "w2", "hostname"))).toBe("w2");
});

test("a reboot keeps the disk and nothing else, and the node's pods return", async () => {
  await cluster.on("w1", "touch /root/kept /run/lost");
  await cluster.reboot("w1");
  expect(await ssh("root", "w1", "ls /root/kept /run/lost 2>/dev/null || true")).toBe("/root/kept");
  const pod = await cluster.kubectl(
    "get",
    "pods",
    "--field-selector=spec.nodeName=w1",
    "-o=jsonpath={.items[0].metadata.name}",
  );
  await until("the pod to serve again", async () => {
    const address = await cluster.kubectl("get", "pod", pod, "-o=jsonpath={.status.podIP}");
    await cluster.on("cp1", `curl -fsS -m 1 ${address}:8080`);
  });
});

test("apt holds the packages, and the kubelet's package restarts it", async () => {
  expect(await cluster.on("w1", "apt-mark showhold")).toBe("kubeadm\nkubectl\nkubelet");
  const before = await kubeletPid("w1");
  await cluster.on("w1", "sed -i s/v1.29/v1.30/ /etc/apt/sources.list.d/kubernetes.list && apt-get update");
  await expect(cluster.on("w1", "apt-get -y install kubelet=1.30.3-1.1")).rejects.toThrow("Held packages");
  await cluster.on("w1", "apt-get -y install --allow-change-held-packages 'kubelet=1.30.3-*'");
  expect(await cluster.on("w1", "kubelet --version")).toBe("Kubernetes v1.30.3");
  expect(await kubeletPid("w1")).not.toBe(before);
});

test("dnf excludes the packages until told otherwise", async () => {
  expect(await cluster.on("w2", "rpm -qf /usr/bin/kubelet")).toBe("kubelet-1.29.4-150500.1.1.x86_64");
  await cluster.on("w2", "sed -i s/v1.29/v1.30/ /etc/yum.repos.d/kubernetes.repo");
  await expect(cluster.on("w2", "dnf -y install 'kubeadm-1.30.3-*'")).rejects.toThrow("exclude filtering");
  await cluster.on("w2", "dnf -y install 'kubeadm-1.30.3-*' --disableexcludes=kubernetes");
  expect(await cluster.on("w2", "kubeadm version -o short")).toBe("v1.30.3");
});

test("every request fails when the Service has no pods", async () => {
  await cluster.kubectl("scale", "deployment/web", "--replicas=0");
  await cluster.kubectl("wait", "--for=delete", "pods", "-l", "app=web", "--timeout=120s");
  const watch = watchService(cluster);
  await cluster.on("cp1", "sleep 2");
  const { requests, failures } = await watch.stop();
  console.log(requests, failures.slice(0, 2), failures.at(-1));
  expect(requests).toBeGreaterThan(0);
  expect(failures).toHaveLength(requests);
});
