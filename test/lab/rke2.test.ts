import { afterAll, beforeAll, expect, test } from "vitest";
import { textOf } from "../../src/demo/slack/stand-in.ts";
import { type Cluster, startCluster } from "./harness/cluster.ts";
import { rancher } from "./rancher/installer.ts";
import { mirrorOf } from "./rancher/releases.ts";
import { expectAllOn, expectTokenKept, restoreTo } from "./rancher/team.ts";
import { APPROVER, nodeStates, startTeam } from "./team.ts";

const DEFAULT_BACKEND = `
apiVersion: helm.cattle.io/v1
kind: HelmChartConfig
metadata: { name: rke2-ingress-nginx, namespace: kube-system }
spec: { valuesContent: "defaultBackend: { enabled: true }" }`;

const FAULT = "/etc/rancher/rke2/config.yaml.d/fault.yaml";

let cluster: Cluster;
let team: Awaited<ReturnType<typeof startTeam>>;

beforeAll(async () => {
  const options = { version: "1.30.3", controlPlanes: 1, workers: 1, installs: { w1: "dnf" } };
  cluster = await startCluster(options, rancher("rke2"));
  await cluster.apply(DEFAULT_BACKEND);
  team = await startTeam(cluster, { settings: { releases: mirrorOf("rke2") } });
});

afterAll(async () => {
  await team?.stop();
  await cluster?.stop();
});

test("the ingress chart of v1.30.9 is predicted to fail, fails the gate with Helm's error, and is reverted", async () => {
  const card = await team.request("v1.30.9");
  expect(card).toContain("v1.30.9+rke2r1");
  expect(card).toContain("does not render with the default backend enabled");
  await team.press("Approve");
  const accept = await team.slack.until(() => team.slack.modal(APPROVER));
  await team.slack.submit({ user: APPROVER, view: accept, values: { reason: "To see it fail" } });

  await team.reaches("failed");
  await team.slack.until(() => team.thread().includes("nil pointer evaluating"));
  expect(team.thread()).toContain("A Helm chart cannot be rendered");
  expect(await cluster.kubectl("get", "pods", "-n", "kube-system")).toMatch(/nginx-controller-\w+ +1\/1 +Running/);
  expect(await nodeStates(cluster)).toEqual({ cp1: "v1.30.9+rke2r1 Ready", w1: "v1.30.3+rke2r1 Ready" });

  await team.press("Roll back");
  const form = await team.form();
  expect(textOf(form)).toContain("Puts v1.30.3+rke2r1 back on 1 node: cp1");
  await team.slack.submit({ user: APPROVER, view: form });
  await team.leaves("failed");
  await team.reaches("rolled back");
  await expectAllOn(cluster, "v1.30.3+rke2r1");
  expect(await cluster.kubectl("get", "jobs", "-n", "kube-system")).toMatch(/ingress-nginx +Complete/);
});

test("a minor upgrade needs no registry once staged, fails on a kubelet's flag, and is finished by Retry", async () => {
  await team.request("1.31");
  const staged = team.begins(/baseline/);
  await team.press("Approve");
  await staged;
  for (const node of cluster.nodes) await cluster.on(node, "rm /etc/rancher/rke2/registries.yaml");
  await cluster.on("w1", `install -D /dev/stdin ${FAULT}`, "kubelet-arg: [network-plugin=cni]");

  expect(await team.reaches("failed")).toContain("w1");
  await team.slack.until(() => team.thread().includes("unknown flag: --network-plugin"));
  await cluster.on("w1", `rm ${FAULT}; systemctl restart --no-block rke2-agent`);
  await team.press("Retry");
  await team.leaves("failed");
  await team.reaches("succeeded");
  await expectAllOn(cluster, "v1.31.4+rke2r1");
  const packages = await cluster.on("w1", "rpm -q rke2-agent; grep baseurl /etc/yum.repos.d/rancher-rke2.repo");
  expect(packages).toMatch(/^rke2-agent-1\.31\.4~rke2r1.*\/stable\/1\.31\//s);
});

test("a restore resets the cluster from the snapshot, and keeps the data that it replaces", async () => {
  await restoreTo(team, cluster, "v1.30.3+rke2r1");
  await cluster.on("cp1", "ls /var/lib/upkeel/runs/*/restore-*/replaced-*/server/db/etcd/member/snap/db");
  expect(await cluster.on("w1", "rpm -q rke2-agent")).toContain("1.30.3~rke2r1");
  await expectTokenKept(team);
  expect(team.slack.refusals()).toEqual([]);
});
