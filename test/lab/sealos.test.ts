import { afterAll, beforeAll, expect, test } from "vitest";
import { parse } from "yaml";
import { diagnose } from "../../src/diagnosis/diagnose.ts";
import { REMOVED_GATE } from "./faults.ts";
import { type Cluster, startCluster } from "./harness/cluster.ts";
import { reproduceHang } from "./sealos/hang.ts";
import { sealos } from "./sealos/installer.ts";
import { addWorker, CLUSTERFILE, wipeWorker } from "./sealos/replace-worker.ts";
import { APPROVER, allReadyOn, apiVersion, nodeStates, REQUESTER, startTeam } from "./team.ts";

const DROP_IN = "/etc/systemd/system/kubelet.service.d/10-kubeadm.conf";

let cluster: Cluster;
let team: Awaited<ReturnType<typeof startTeam>>;
let original: Awaited<ReturnType<typeof clusterfile>>;

const clusterfile = async () => parse(await cluster.on("cp1", `cat ${CLUSTERFILE}`));

/** The Clusterfile is as it was but for its rootfs image, which is mounted, and the cluster and every rootfs agree with it. */
async function expectAllOn(version) {
  expect(await nodeStates(cluster)).toEqual(allReadyOn(cluster, version));
  expect(await apiVersion(cluster)).toBe(version);
  const now = await clusterfile();
  const [{ name, mountPoint }] = now.status.mounts;
  const [mount] = original.status.mounts;
  const imageName = `labring/kubernetes:${version}`;
  expect(now).toEqual({
    ...original,
    spec: { ...original.spec, image: [imageName] },
    status: {
      ...original.status,
      mounts: [{ ...mount, name, mountPoint, imageName, labels: { ...mount.labels, version } }],
    },
  });
  expect(await cluster.on("cp1", `${mountPoint}/bin/kubeadm version -o short`)).toBe(version);
  for (const node of cluster.nodes) {
    expect(await cluster.on(node, "/var/lib/sealos/data/default/rootfs/bin/kubelet --version")).toContain(version);
  }
}

beforeAll(async () => {
  cluster = await startCluster({ version: "1.29.4", controlPlanes: 1, workers: 1 }, sealos);
  // The only worker's pods need somewhere to go.
  await cluster.kubectl("taint", "node", "cp1", "node-role.kubernetes.io/control-plane-");
  [team, original] = await Promise.all([startTeam(cluster), clusterfile()]);
});

afterAll(async () => {
  await team?.stop();
  await cluster?.stop();
});

test("kubeadm hangs on images that the node holds under sealos.hub names, and its log is diagnosed", async () => {
  const { hung, log } = await reproduceHang(cluster, "1.30.3");
  expect(hung, log).toBe(true);
  // The last line is sealos's own, when it kills the command.
  const { causes } = diagnose(`${log}\nError: signal: killed`);
  expect(causes[0]?.kind, log).toBe("image-name-mismatch");
  // So that the worker can get the images only if upkeel puts them in the registry.
  await cluster.on("cp1", "rm -r /var/lib/registry/docker/registry/v2/repositories/*/_manifests/tags/v1.30.3");
});

test("from Slack, an upgrade fails on a kubelet that cannot start, and Retry finishes it", async () => {
  const certificates = () => cluster.on("cp1", "sha256sum /etc/kubernetes/{admin.conf,pki/*.crt,pki/etcd/*.crt}");
  const before = await certificates();
  await team.request("1.30");
  const staged = team.begins(/baseline/);
  await team.press("Approve");
  await staged;
  // Planted after staging, whose dry start would find it.
  await cluster.on("w1", `sed -i 's/--runtime-request-timeout/${REMOVED_GATE} &/' ${DROP_IN}`);
  expect(await team.reaches("failed"), team.thread()).toContain("w1");
  await team.slack.until(() => team.thread().includes("unrecognized feature gate: KubeletPodResources"));
  expect((await clusterfile()).spec.image, "it follows the control plane").toEqual(["labring/kubernetes:v1.30.3"]);

  await cluster.on("w1", `sed -i 's/${REMOVED_GATE} //' ${DROP_IN} && systemctl daemon-reload`);
  await team.press("Retry");
  await team.leaves("failed");
  await team.reaches("succeeded");
  await expectAllOn("v1.30.3");
  expect(await certificates(), "the hundred-year certificates are not renewed").toBe(before);
});

test("a restore puts the Clusterfile and rootfs back, and `sealos add` then joins a node at the old version", async () => {
  await team.type("rollback prod", REQUESTER);
  const form = await team.form(REQUESTER);
  await team.slack.submit({ user: REQUESTER, view: form, values: { route: "Restore", name: "prod" } });
  await team.press("Approve", APPROVER);
  await team.reaches("rolled back");
  await expectAllOn("v1.29.4");
  await wipeWorker(cluster, "w1");
  expect(await addWorker(cluster, "w1")).toBe("v1.29.4");
});

test("the registry's password has reached neither Slack, the log nor the database", async () => {
  const { registryPassword } = original.status.mounts[0].env;
  const stored = await Promise.all(["plans", "steps", "events"].map((table) => team.sql(`SELECT * FROM ${table}`)));
  expect(registryPassword).toBeTruthy();
  expect(JSON.stringify([team.slack.messages(), team.bots[0].log, stored])).not.toContain(registryPassword);
  expect(team.slack.refusals()).toEqual([]);
});
