import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { textOf } from "../../src/demo/slack/stand-in.ts";
import { diagnose } from "../../src/diagnosis/diagnose.ts";
import { startCluster } from "./harness/cluster.ts";
import { until } from "./harness/commands.ts";
import { WEB_SERVICE } from "./harness/layout.ts";
import { watchService } from "./harness/watch-service.ts";
import { APPROVER, allReadyOn, apiVersion, nodeStates, REQUESTER, startTeam } from "./team.ts";

test("a control plane and two workers go up a minor from Slack with no failed request, and back as the docs say", async () => {
  const cluster = await startCluster({ version: "1.29.4", controlPlanes: 1, workers: 2 });
  onTestFinished(() => cluster.stop());
  await cluster.on("w2", "echo 'maxPods: 77' >>/var/lib/kubelet/config.yaml");
  const team = await startTeam(cluster);
  onTestFinished(() => team.stop());
  const client = watchService(cluster);

  const card = await team.request("v1.30.3");
  expect(card).toContain("v1.29.4 → v1.30.3");
  expect(card).toContain("the API is down");
  await team.press("Approve", REQUESTER);
  await team.slack.until(() => team.slack.ephemerals(REQUESTER).some((each) => /approve/i.test(textOf(each))));
  expect(await cluster.on("cp1", "ls /var/lib")).not.toContain("upkeel");
  await team.press("Approve");
  await team.reaches("succeeded");

  const { requests, failures } = await client.stop();
  console.log(`${requests} requests, ${failures.length} failed`);
  expect(failures).toEqual([]);
  expect(requests).toBeGreaterThan(500);
  expect(await nodeStates(cluster)).toEqual(allReadyOn(cluster, "v1.30.3"));
  expect(await apiVersion(cluster)).toBe("v1.30.3");
  expect(await cluster.kubectl("get", "node", "w2", "-o", "jsonpath={.status.capacity.pods}")).toBe("77");
  expect(await cluster.kubectl("get", "nodes", "-o", "yaml")).not.toContain("upkeel/");
  expect(await cluster.on("cp1", "stat -c %a /var/lib/upkeel; ls /var/lib/upkeel/runs/*")).toMatch(
    /^700\n.*snapshot-before$/s,
  );

  expect(await team.sql("SELECT state FROM runs")).toEqual([{ state: "succeeded" }]);
  expect(await team.sql("SELECT approver FROM approvals")).toEqual([{ approver: expect.stringContaining(APPROVER) }]);
  expect(await team.sql("SELECT step_id FROM steps WHERE took_ms IS NULL")).toEqual([]);
  for (const node of cluster.nodes) expect(team.thread()).toContain(node);
  expect(team.slack.refusals()).toEqual([]);

  for (const node of cluster.nodes) {
    const logs = await cluster.on(node, "journalctl -q -u kubelet -u containerd; cat /var/lib/upkeel/jobs/*/*/output");
    expect.soft(diagnose(logs).causes, node).toEqual([]);
    for (const path of (await cluster.on(node, "ls /var/log/pods/kube-system_*/*/*.log")).split("\n")) {
      expect.soft(diagnose(await cluster.on(node, `cat ${path} || true`)).causes, path).toEqual([]);
    }
  }

  const [, byHand] = (await readFile(join(import.meta.dirname, "../../docs/rollback.md"), "utf8")).split(
    "## Restoring by hand",
  );
  const [stop, replace, start] = [...byHand.matchAll(/```sh\n(.*?)```/gs)].map(
    ([, script]) => `set -e\n${script.replace("<run>", "*")}`,
  );
  await cluster.kubectl("create", "configmap", "from-after");
  for (const node of cluster.nodes) await cluster.on(node, stop);
  await cluster.on("cp1", replace);
  for (const node of cluster.nodes) await cluster.on(node, start);
  await until("the lock's release", () => cluster.kubectl("-n", "kube-system", "delete", "lease", "upkeel"));
  await until("the Service", () => cluster.on("w1", `curl -fsS -m 2 ${WEB_SERVICE}`));
  expect(await apiVersion(cluster)).toBe("v1.29.4");
  expect(await cluster.on("w1", "/proc/$(pgrep -x kubelet)/exe --version")).toContain("v1.29.4");
  expect(await cluster.kubectl("get", "configmaps")).not.toContain("from-after");
});
