import { expect, onTestFinished, test } from "vitest";
import { startCluster } from "./harness/cluster.ts";
import { rancher } from "./rancher/installer.ts";
import { mirrorOf } from "./rancher/releases.ts";
import { expectAllOn, restoreTo } from "./rancher/team.ts";
import { startTeam } from "./team.ts";

const config = {
  cp1: { "data-dir": "/var/lib/elsewhere" },
  cp2: { "disable-etcd": true },
  cp3: { "disable-apiserver": true, "disable-controller-manager": true, "disable-scheduler": true },
};

test("air-gapped servers with split roles go etcd first, and after a restore the other member joins again", async () => {
  const options = { version: "1.29.4", controlPlanes: 3, workers: 0 };
  const cluster = await startCluster(options, rancher("rke2", { airGap: true, config }));
  onTestFinished(() => cluster.stop());
  const team = await startTeam(cluster, { settings: { releases: mirrorOf("rke2") } });
  onTestFinished(() => team.stop());

  await team.request("v1.30.3");
  await team.press("Approve");
  await team.reaches("succeeded");
  await expectAllOn(cluster, "v1.30.3+rke2r1");
  const swaps = team.bots[0].log.filter(({ msg, step }) => msg === "step started" && step.endsWith("/swap"));
  expect(swaps.map(({ node }) => node)).toEqual(["cp3", "cp1", "cp2"]);
  // The nodes have no zstd, so they get the format that they can import ahead of the restart.
  const archives = () => cluster.on("cp1", "ls /var/lib/elsewhere/agent/images");
  expect(await archives()).toBe("rke2-images.linux-amd64.tar.gz");

  await restoreTo(team, cluster, "v1.29.4+rke2r1");
  const peers = await cluster.on("cp3", "curl -s http://127.0.0.1:2381/metrics | grep '^etcd_network_active_peers'");
  expect(peers).toMatch(/^\S+ 1$/);
  expect(await archives()).toBe("rke2-images.linux-amd64.tar.zst");
});
