import { afterAll, beforeAll, expect, test } from "vitest";
import { type Cluster, startCluster } from "./harness/cluster.ts";
import { rancher } from "./rancher/installer.ts";
import { publishedOf } from "./rancher/releases.ts";
import { expectAllOn, expectTokenKept, restoreTo } from "./rancher/team.ts";
import { startTeam } from "./team.ts";

const FAULT = "/etc/rancher/k3s/config.yaml.d/fault.yaml";

let cluster: Cluster;
let team: Awaited<ReturnType<typeof startTeam>>;

const archive = () => cluster.on("w1", "cd /var/lib/rancher/k3s/agent/images; sha256sum *");
const unit = () => cluster.on("cp1", "systemctl cat k3s");

beforeAll(async () => {
  const options = { version: "1.29.4", controlPlanes: 1, workers: 1 };
  cluster = await startCluster(options, rancher("k3s", { sqlite: true, airGap: true }));
  team = await startTeam(cluster, { settings: { releases: publishedOf("k3s") } });
});

afterAll(async () => {
  await team?.stop();
  await cluster?.stop();
});

test("air-gapped k3s on SQLite fails on a server that cannot start, is finished by Retry, and is restored", async () => {
  const [archiveBefore, unitBefore] = [await archive(), await unit()];
  expect(await team.request("v1.30.3")).toContain("v1.30.3+k3s1");
  const staged = team.begins(/baseline/);
  await team.press("Approve");
  await staged;
  expect(await cluster.on("w1", "cat /var/lib/upkeel/jobs/*/*stage-archives*/output")).toContain("klipper-helm");
  await cluster.on("cp1", `install -D /dev/stdin ${FAULT}`, "kubelet-arg: [network-plugin=cni]");

  expect(await team.reaches("failed")).toContain("cp1");
  await team.slack.until(() => team.thread().includes("unknown flag: --network-plugin"));
  expect(await cluster.on("w1", "k3s --version")).toContain("v1.29.4+k3s1");
  await cluster.on("cp1", `rm ${FAULT}`);
  await team.press("Retry");
  await team.leaves("failed");
  await team.reaches("succeeded");
  await expectAllOn(cluster, "v1.30.3+k3s1");
  expect(await unit()).toBe(unitBefore);

  await restoreTo(team, cluster, "v1.29.4+k3s1");
  await cluster.on("cp1", "ls /var/lib/upkeel/runs/*/restore-*/replaced-*/server/db/state.db");
  expect(await archive()).toBe(archiveBefore);
  await expectTokenKept(team);
  expect(team.slack.refusals()).toEqual([]);
});
