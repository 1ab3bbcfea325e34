import { expect, onTestFinished, test } from "vitest";
import { startCluster } from "./harness/cluster.ts";
import { until } from "./harness/commands.ts";
import { watchService } from "./harness/watch-service.ts";
import { allReadyOn, nodeStates, startTeam } from "./team.ts";

const settings = {
  canary: { soak: "5s", confirm: true },
  pools: [{ name: "first", labels: { pool: "first" } }],
  hooks: {
    beforeNode: [{ name: "out", on: "control-plane", run: 'echo "out $UPKEEL_NODE $UPKEEL_TO" >>/root/told' }],
    whileDrained: [{ name: "it's $(quoted)", on: "node", run: "touch /run/until-boot /root/hooked", reboot: true }],
    afterNode: [
      { name: "booted", on: "node", until: "test -e /root/hooked\n! test -e /run/until-boot" },
      { name: "in", on: "control-plane", run: 'echo "in $UPKEEL_NODE" >>/root/told' },
    ],
  },
};

test("workers go pool by pool after a go-ahead, with hooks and a reboot each, and pods are steered", async () => {
  const cluster = await startCluster({ version: "1.32.3", controlPlanes: 1, workers: 3 });
  onTestFinished(() => cluster.stop());
  const older = `curl -fsS -o /usr/bin/k ${cluster.releases}/v1.32.2/bin/linux/amd64/kubelet; chmod +x /usr/bin/k`;
  for (const node of cluster.workers) {
    await cluster.on(node, `set -e; ${older}; mv /usr/bin/k /usr/bin/kubelet; systemctl restart kubelet`);
    await cluster.kubectl("wait", `node/${node}`, "--for=jsonpath={.status.nodeInfo.kubeletVersion}=v1.32.2");
  }
  await cluster.kubectl("label", "node", "w3", "pool=first");
  await cluster.kubectl("taint", "node", "w2", "example.com/ours=yes:PreferNoSchedule");
  const taintsOf = (node) => cluster.kubectl("get", "node", node, "-o", "jsonpath={.spec.taints[*].key}");
  const team = await startTeam(cluster, { settings });
  onTestFinished(() => team.stop());
  const client = watchService(cluster);

  /** A container that reboots only halts, so the lab switches it on again. */
  async function boots(node) {
    await team.begins(new RegExp(`/${node}/reboot/`));
    await until(`${node} to halt`, () => expect(cluster.on(node, "true")).rejects.toThrow());
    await cluster.reboot(node);
  }

  expect(await team.request("v1.32.3")).toContain("it's $(quoted)");
  await Promise.all([boots("w3"), team.press("Approve")]);
  await team.reaches("needs a go-ahead");
  expect(await nodeStates(cluster)).toMatchObject({ w1: "v1.32.2 Ready", w2: "v1.32.2 Ready", w3: "v1.32.3 Ready" });

  await Promise.all([boots("w1"), team.press("Resume")]);
  expect(await taintsOf("w2")).toBe("example.com/ours upkeel/waiting");
  const onNodes = await cluster.kubectl("get", "pods", "-o", "jsonpath={.items[*].spec.nodeName}");
  expect(onNodes).toContain("w3");
  await boots("w2");
  await team.reaches("succeeded");

  expect((await client.stop()).failures).toEqual([]);
  expect(await nodeStates(cluster)).toEqual(allReadyOn(cluster, "v1.32.3"));
  expect(await taintsOf("w2")).toBe("example.com/ours");
  expect((await cluster.on("cp1", "cat /root/told")).split("\n")).toEqual(
    ["w3", "w1", "w2"].flatMap((node) => [`out ${node} v1.32.3`, `in ${node}`]),
  );
});
