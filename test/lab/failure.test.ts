import { expect, onTestFinished, test } from "vitest";
import { textOf } from "../../src/demo/slack/stand-in.ts";
import { kubeletArgs, REMOVED_GATE } from "./faults.ts";
import { startCluster } from "./harness/cluster.ts";
import { APPROVER, allReadyOn, apiVersion, jobsStarted, nodeStates, startTeam } from "./team.ts";

test("a kubelet that cannot start fails the run: Roll back reverts it, and Retry finishes a second run", async () => {
  const cluster = await startCluster({
    version: "1.29.4",
    controlPlanes: 1,
    workers: 2,
    installs: { w1: "apt", w2: "dnf" },
  });
  onTestFinished(() => cluster.stop());
  const team = await startTeam(cluster);
  onTestFinished(() => team.stop());
  const aptState = () =>
    cluster.on(
      "w1",
      "dpkg-query -W kubelet; apt-mark showhold | xargs; grep -oh 'v1\\.[0-9]*' /etc/apt/sources.list.d/kubernetes.list",
    );
  const startOfKubelet = () => cluster.on("w1", "systemctl show kubelet -p ExecMainStartTimestampMonotonic");
  const started = await startOfKubelet();

  // Planted after staging, whose dry start would find it.
  async function upgradeWithFault() {
    await cluster.on("w1", kubeletArgs(""));
    await team.request("1.30.3");
    const staged = team.begins(/baseline/);
    await team.press("Approve");
    await staged;
    await cluster.on("w1", kubeletArgs(REMOVED_GATE));
  }

  await upgradeWithFault();
  await team.begins(/w1\/drain/);
  expect(await startOfKubelet(), "no package restarts the kubelet ahead of its step").toBe(started);
  expect(await team.reaches("failed")).toContain("w1");
  await team.slack.until(() => team.thread().includes("unrecognized feature gate: KubeletPodResources"));
  expect((await nodeStates(cluster)).w2).toBe("v1.29.4 Ready");

  await team.press("Roll back");
  const form = await team.form();
  expect(textOf(form)).toContain("The control plane stays on v1.30.3");
  await team.slack.submit({ user: APPROVER, view: form });
  await team.leaves("failed");
  await team.reaches("rolled back");
  expect(await nodeStates(cluster)).toEqual(allReadyOn(cluster, "v1.29.4"));
  expect(await apiVersion(cluster)).toBe("v1.30.3");
  expect(await aptState()).toBe("kubelet\t1.29.4-1.1\nkubeadm kubectl kubelet\nv1.29");

  await upgradeWithFault();
  await team.reaches("failed");
  const finished = "SELECT step_id, record::text FROM steps WHERE run_id = 2 AND took_ms IS NOT NULL";
  const [stepsBefore, jobsBefore] = [await team.sql(finished), await jobsStarted(cluster, "w1")];
  await cluster.on("w1", kubeletArgs(""));
  await team.press("Retry");
  await team.leaves("failed");
  await team.reaches("succeeded");

  expect(await nodeStates(cluster)).toEqual(allReadyOn(cluster, "v1.30.3"));
  expect(stepsBefore.map(({ step_id }) => step_id)).toContain("kubelets-v1.30.3/w1/swap");
  expect(await team.sql(finished)).toEqual(expect.arrayContaining(stepsBefore));
  expect(await jobsStarted(cluster, "w1")).toEqual([...jobsBefore, "0-tidy_w1_tidy"]);
  expect(await aptState()).toBe("kubelet\t1.30.3-1.1\nkubeadm kubectl kubelet\nv1.30");
  const dnfState = await cluster.on("w2", "rpm -q kubelet; cat /etc/yum.repos.d/kubernetes.repo");
  expect(dnfState).toMatch(/^kubelet-1\.30\.3-.*\/v1\.30\/.*exclude=.*kubelet/s);
  expect(team.slack.refusals()).toEqual([]);
});
