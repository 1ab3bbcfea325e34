import { setTimeout as delay } from "node:timers/promises";
import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { textOf } from "../../src/demo/slack/stand-in.ts";
import { type Cluster, startCluster } from "./harness/cluster.ts";
import { until } from "./harness/commands.ts";
import {
  APPROVER,
  allReadyOn,
  apiVersion,
  jobsStarted,
  kubeadmUpgrades,
  nodeStates,
  REQUESTER,
  startTeam,
} from "./team.ts";
import { watchEtcd, watchProcesses } from "./watches.ts";

// These tests follow one another on one cluster.

const STATEFUL_SET = `
apiVersion: apps/v1
kind: StatefulSet
metadata: { name: db }
spec:
  serviceName: db
  selector: { matchLabels: { app: db } }
  template:
    metadata: { labels: { app: db } }
    spec:
      containers:
        - name: db
          image: registry.k8s.io/busybox:1
          command: [sh, -c, "trap 'exit 0' TERM; busybox sleep 987654 & wait"]`;

const PATCH = `mkdir -p /etc/patches && echo '{"metadata":{"labels":{"patched":"yes"}}}' >/etc/patches/kube-scheduler+merge.json`;

let cluster: Cluster;
let team: Awaited<ReturnType<typeof startTeam>>;
let broken = false;

const kubeadmRuns = (node) => until(`kubeadm to run on ${node}`, () => cluster.on(node, "pgrep -x kubeadm"));
const nodeOfDb = () => cluster.kubectl("get", "pod", "db-0", "-o", "jsonpath={.spec.nodeName}");
const configMaps = () => cluster.kubectl("get", "configmaps", "-o", "name");

/** Resolves with the text of the form. */
async function restore() {
  await team.type("rollback prod", REQUESTER);
  const form = await team.form(REQUESTER);
  await team.slack.submit({ user: REQUESTER, view: form, values: { route: "Restore", name: "prod" } });
  await team.press("Approve", APPROVER);
  await team.reaches("rolled back");
  expect(await nodeStates(cluster)).toEqual(allReadyOn(cluster, "v1.29.4"));
  expect(await apiVersion(cluster)).toBe("v1.29.4");
  return textOf(form);
}

beforeAll(async () => {
  cluster = await startCluster({
    version: "1.29.4",
    controlPlanes: 3,
    workers: 2,
    installs: { cp3: "apt", w2: "dnf" },
  });
  await Promise.all(cluster.controlPlanes.map((node) => cluster.on(node, PATCH)));
  // On the worker that is drained last, so that the upgrade leaves it on the other one.
  await cluster.kubectl("cordon", "w1");
  await cluster.apply(STATEFUL_SET);
  await cluster.kubectl("rollout", "status", "statefulset/db");
  await cluster.kubectl("uncordon", "w1");
  await cluster.kubectl("create", "configmap", "from-before");
  team = await startTeam(cluster, { replicas: 2, settings: { patches: "/etc/patches" } });
});

beforeEach(({ onTestFailed }) => {
  if (broken) throw new Error("An earlier test left the cluster in an unknown state.");
  onTestFailed(() => {
    broken = true;
  });
});

afterAll(async () => {
  await team?.stop();
  await cluster?.stop();
});

test("three control planes upgrade although the working replica is killed and a link is cut", async () => {
  const stopWatching = await watchEtcd(cluster);
  await team.request("v1.30.3");
  await team.press("Approve");

  const working = await team.begins(/cp1\/kubeadm/);
  await kubeadmRuns("cp1");
  const takenOver = team.begins(/cp1\/kubeadm/);
  const killedAt = Date.now();
  working.signal("SIGKILL");
  expect(await takenOver).not.toBe(working);
  console.log(`The other replica took over after ${Date.now() - killedAt} ms`);

  // The API is reached through cp1, and it has an etcd member.
  await team.begins(/w1\/drain/);
  await cluster.cutLink("cp1");
  await delay(25_000);
  await cluster.mendLink("cp1");
  await team.reaches("succeeded");

  const samples = await stopWatching();
  console.log(
    `${samples.length} samples of etcd, with at least ${Math.min(...samples.map(({ up }) => up))} members up`,
  );
  expect(samples.filter(({ up, quorum }) => up < 2 || !quorum)).toEqual([]);
  expect(samples.some(({ up }) => up === 2)).toBe(true);
  expect(await nodeStates(cluster)).toEqual(allReadyOn(cluster, "v1.30.3"));
  for (const node of cluster.nodes) {
    expect(
      (await jobsStarted(cluster, node)).filter((name) => name.endsWith("_kubeadm")),
      node,
    ).toHaveLength(1);
  }
  for (const node of cluster.controlPlanes) expect(await kubeadmUpgrades(cluster, node), node).toBe(1);
  const patched = await cluster.kubectl("-n", "kube-system", "get", "pods", "-l", "patched=yes", "-o", "name");
  expect(patched.split("\n")).toHaveLength(3);
});

test("a restore brings back what was there before, counts what was not, and runs no StatefulSet pod twice", async () => {
  await cluster.kubectl("create", "configmap", "from-after");
  await cluster.kubectl("delete", "configmap", "from-before");
  expect(await nodeOfDb()).toBe("w1");
  const revision = async () =>
    Number(JSON.parse(await cluster.kubectl("get", "--raw", "/api/v1/nodes")).metadata.resourceVersion);
  const revisionBefore = await revision();
  const stopWatching = watchProcesses(["busybox", "sleep", "987654"]);

  const form = await restore();

  expect(form).toContain("configmaps: 1 created since, and will vanish (default/from-after)");
  expect(form).toContain("configmaps: 1 deleted since, and will return (default/from-before)");
  expect(await configMaps()).toContain("from-before");
  expect(await configMaps()).not.toContain("from-after");
  expect(await revision()).toBeGreaterThan(revisionBefore + 1e8);
  expect(await nodeOfDb()).toBe("w2");
  const copies = await stopWatching();
  expect([Math.max(...copies), copies.at(-1)]).toEqual([1, 1]);
  expect(await cluster.kubectl("-n", "kube-system", "get", "daemonset", "kube-proxy", "-o", "wide")).toContain(
    "v1.29.4",
  );
  expect(await cluster.on("w2", "rpm -q kubelet")).toContain("1.29.4");
});

test("the restored cluster upgrades again, through a frozen replica, cut SSH and a reboot", async () => {
  const upgrades = () => Promise.all(cluster.controlPlanes.map((node) => kubeadmUpgrades(cluster, node)));
  const before = await upgrades();
  await team.addReplica();
  await team.request("v1.30.3");
  await team.press("Approve");

  const frozen = await team.begins(/cp1\/kubeadm/);
  const takenOver = team.begins(/cp1\/kubeadm/);
  frozen.signal("SIGSTOP");
  expect(await takenOver).not.toBe(frozen);
  const logged = frozen.log.length;
  frozen.signal("SIGCONT");
  await until("the thawed replica to notice", async () => {
    expect(JSON.stringify(frozen.log.slice(logged))).toMatch(/lease/);
  });
  expect(frozen.log.slice(logged).filter(({ msg }) => msg.startsWith("step "))).toEqual([]);

  await team.begins(/cp2\/kubeadm/);
  await kubeadmRuns("cp2");
  await cluster.cutSsh("cp2");
  await delay(20_000);
  await cluster.mendSsh("cp2");

  await team.begins(/w2\/swap/);
  await cluster.reboot("w2");
  await team.reaches("succeeded");
  expect(await nodeStates(cluster)).toEqual(allReadyOn(cluster, "v1.30.3"));
  expect(await upgrades(), "one more on each").toEqual(before.map((count) => count + 1));
});

test("a restore succeeds with every API server down", async () => {
  const breakApi =
    "sed -i 's/^    - kube-apiserver$/&\\n    - --no-such-flag/' /etc/kubernetes/manifests/kube-apiserver.yaml";
  await Promise.all(
    cluster.controlPlanes.map((node) => cluster.on(node, `${breakApi}; pkill -KILL -x kube-apiserver`)),
  );
  for (const node of cluster.controlPlanes) {
    await until(
      `${node}'s API server to stay down`,
      () => cluster.on(node, "grep -rq no-such-flag /var/log/pods/*kube-apiserver*"),
      120_000,
    );
  }
  await expect(apiVersion(cluster)).rejects.toThrow();
  await restore();
  expect(await configMaps()).toContain("from-before");
});
