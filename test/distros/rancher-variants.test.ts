import { describe, expect, onTestFinished, test, vi } from "vitest";
import { SimulatedHost } from "../../src/demo/fleet/host.ts";
import { allOn, nodesOf, targetsOf, WEB } from "../simulation/rig.ts";
import { NEW, OLD, rancherRig } from "./rancher-rig.ts";

const staged = (rig, node) => rig.jobs("stage-binaries").flatMap((job) => (job.node === node ? job.params.names : []));

/** The fewest etcd members and API servers that were ever up. */
const fewest = (rig) =>
  ["etcd", "apiServer"].map((part) =>
    Math.min(...rig.states().map(({ nodes }) => nodes.filter((node) => node[part]).length)),
  );

describe.each(["rke2r1", "k3s1"])("+%s", (build) => {
  const [version, to] = [`v1.29.4+${build}`, `v1.30.8+${build}`];

  test("split roles go etcd first, then API servers, then agents, with no gap, and can be restored", async () => {
    const [etcd, api] = [{ only: "etcd" }, { only: "control-plane" }];
    const rancher = { nodes: { cp1: api, cp2: api, cp3: etcd, cp4: etcd, cp5: etcd } };
    const rig = rancherRig({ version, nodes: nodesOf(5, 1), rancher });
    const run = await rig.upgrade(to);
    expect(rig.swapped()).toEqual(["cp3", "cp4", "cp5", "cp1", "cp2", "w1"]);
    expect(fewest(rig)).toEqual([2, 1]);
    await run.rollBack("restore");
    expect(rig.versions().kubelets).toEqual([version]);
  });

  test("a restore resets the server that joins no other, once, and loses what it said it would", async () => {
    const rig = rancherRig({ version, nodes: nodesOf(3, 1) });
    for (const name of ["cp1", "cp2", "cp3"]) rig.node(name).joinsAt = name === "cp3" ? undefined : "cp3";
    const run = await rig.upgrade(to);
    rig.faults.write("configmaps", "later");
    expect((await run.rollBack("restore")).loses.join()).toContain("later");
    expect(rig.jobs("cluster-reset").map(({ node }) => node)).toEqual(["cp3"]);
    expect(rig.sim.store().tables.configmaps.has("default/later")).toBe(false);
    expect(rig.sim.state().nodes.filter(({ etcd }) => etcd)).toHaveLength(3);
    expect(rig.versions()).toEqual(allOn(version));
  });

  test("no job of an upgrade or a restore strays from a custom data directory", async () => {
    const start = vi.spyOn(SimulatedHost.prototype, "start");
    onTestFinished(() => start.mockRestore());
    const moved = { settings: { "data-dir": "/srv/kube data" } };
    const rig = rancherRig({ version, nodes: nodesOf(1, 1), rancher: { nodes: { cp1: moved, w1: moved } } });
    await (await rig.upgrade(to)).rollBack("restore");
    const naming = (path) =>
      start.mock.calls.flatMap(([, { kind, script }]) => (script.text.includes(path) ? kind : []));
    expect(naming("/var/lib/rancher")).toEqual([]);
    expect(naming("'/srv/kube data")).toEqual(expect.arrayContaining(["back-up", "snapshot", "swap", "cluster-reset"]));
  });

  test("each node gets the program of its architecture, and an air-gapped one archives that it can unpack", async () => {
    const [archive, program, armProgram] = {
      rke2r1: ["rke2-images-core.linux-arm64.tar", "rke2.linux-amd64.tar.gz", "rke2.linux-arm64.tar.gz"],
      k3s1: ["k3s-airgap-images-arm64.tar", "k3s", "k3s-arm64"],
    }[build];
    const nodes = nodesOf(1, 1, { w1: { arch: "arm64" } });
    const rig = rancherRig({ version, nodes, rancher: { nodes: { w1: { archives: [`${archive}.zst`] } } } });
    await rig.upgrade(to);
    expect([staged(rig, "cp1"), staged(rig, "w1")]).toEqual([[program], [armProgram, `${archive}.gz`]]);
    expect(new Set(rig.jobs("stage-images").map(({ node }) => node))).toEqual(new Set(["cp1"]));
  });

  test("a server that does not come up is reverted in place after a patch", async () => {
    const rig = rancherRig({ version, nodes: nodesOf(3, 1) });
    rig.faults.breakKubelet("cp2", `v1.29.9+${build}`);
    const run = await rig.begin("v1.29.9");
    await run.fail();
    expect(rig.swapped()).toEqual(["cp1", "cp2"]);
    await run.rollBack("revert");
    expect([rig.versions(), rig.cordoned(), Math.min(...fewest(rig))]).toEqual([allOn(version), [], 2]);
  });
});

test("an air-gapped agent has a hop's images before a server starts on it, even a hop that it skips", async () => {
  const w1 = { archives: ["rke2-images.linux-amd64.tar.zst"], zstd: true };
  const rig = rancherRig({ nodes: nodesOf(1, 1), rancher: { nodes: { w1 } } });
  await rig.upgrade("v1.31.4");
  const jobs = rig.jobs().map(({ kind, node, params }) => `${kind} ${node} ${params.version}`);
  for (const hop of ["v1.30.14+rke2r4", "v1.31.4+rke2r1"]) {
    expect(jobs.slice(0, jobs.indexOf(`swap cp1 ${hop}`))).toContain(`load-archives w1 ${hop}`);
  }
  expect(staged(rig, "w1")).toEqual([w1.archives[0], "rke2.linux-amd64.tar.gz", w1.archives[0]]);
});

test("a restore is refused while a member could not join again, or two would each found a cluster", async () => {
  const rig = rancherRig({ nodes: nodesOf(3, 0) });
  const run = await rig.upgrade(NEW);
  rig.node("cp2").joinsAt = "cp3";
  expect((await run.route("restore")).refused).toContain("cp2 joins through cp3");
  rig.node("cp2").joinsAt = undefined;
  expect((await run.route("restore")).refused).toContain("cp1, cp2 name no `server`");
});

test("an rpm node gets packages and no tarball, with the old ones kept for a revert", async () => {
  const rig = rancherRig({ nodes: nodesOf(1, 1, { w1: { install: "dnf" } }) });
  const run = await rig.upgrade(NEW);
  expect(staged(rig, "w1")).toEqual([]);
  expect(rig.jobs("stage-packages").map(({ node, params }) => `${node} ${params.version}`)).toEqual([
    `w1 ${OLD}`,
    `w1 ${NEW}`,
  ]);
  await run.rollBack("revert");
  expect(rig.sim.machine("w1").kubelet.version).toBe(OLD);
});

test("a lone k3s node on SQLite is not drained, and is restored from a copy with no cluster reset", async () => {
  const rig = rancherRig({ version: "v1.29.4+k3s1", nodes: nodesOf(1, 0), rancher: { sqlite: true } });
  const run = await rig.upgrade("v1.30.8");
  expect(targetsOf(run.history[0].plan, "drain")).toEqual([]);
  rig.faults.write("configmaps", "later");
  await run.rollBack("restore");
  expect(rig.jobs("cluster-reset")).toEqual([]);
  expect(rig.sim.store().tables.configmaps.has("default/later")).toBe(false);
});

test("servers go through every minor, and an agent skips those that skew allows", async () => {
  const rig = rancherRig({ nodes: nodesOf(1, 1) });
  await rig.upgrade("v1.31.4");
  const swaps = rig.jobs("swap").map(({ node, params }) => `${node} ${params.version}`);
  expect(swaps).toEqual(["cp1 v1.30.14+rke2r4", "cp1 v1.31.4+rke2r1", "w1 v1.31.4+rke2r1"]);
});

describe("versions", () => {
  const on = (version) => rancherRig({ version, nodes: nodesOf(1, 1) });

  test.each([
    ["v1.30.9", "v1.30.9+rke2r1"],
    ["1.30.14", "v1.30.14+rke2r4"],
    ["1.30", "v1.30.14+rke2r4"],
    ["v1.30.14+rke2r2", "v1.30.14+rke2r2"],
    ["v1.30.14-rke2r2", "v1.30.14+rke2r2"],
  ])("%s means %s", async (typed, to) => {
    expect((await on(OLD).inspect(typed)).plan.to).toBe(to);
  });

  test.each([
    ["v1.30.14+rke2r1", "downgrade"],
    ["v1.30.14-rc1+rke2r2", "downgrade"],
    ["v1.30.14+rke2r2", "up-to-date"],
    ["v1.30.14+rke2r5", "unknown-release"],
    ["v1.30.14+k3s3", "unknown-release"],
    ["v1.30.99", "unknown-release"],
  ])("on +rke2r2, %s is refused as %s", async (typed, code) => {
    await expect(on("v1.30.14+rke2r2").inspect(typed)).rejects.toMatchObject({ code });
  });

  test("a new revision of the same patch is an upgrade", async () => {
    const rig = on("v1.30.14+rke2r2");
    await rig.upgrade("v1.30.14");
    expect(rig.versions()).toEqual(allOn("v1.30.14+rke2r4"));
  });

  test("rc2 comes before rc10 and that before the release, though the nodes report all three alike", async () => {
    const rig = on("v1.30.7+rke2r1");
    for (const version of ["v1.30.8-rc2+rke2r1", "v1.30.8-rc10+rke2r1", NEW]) {
      await rig.upgrade(version);
      expect(["cp1", "w1"].map((name) => rig.sim.machine(name).files.kubelet)).toEqual([version, version]);
      await expect(rig.inspect("v1.30.8-rc1+rke2r1")).rejects.toMatchObject({ code: "downgrade" });
    }
  });
});

describe("a version that another tool owns", () => {
  const plan = (image, labels = {}) => ({
    metadata: { namespace: "system-upgrade", name: "servers", uid: "1", resourceVersion: "1", labels },
    spec: { concurrency: 1, upgrade: { image } },
  });
  const owned = async (spec) => (await rancherRig(spec).findings(NEW))["version-owned-elsewhere"];

  test.each([
    ["Rancher provisioned w1", { rancher: { nodes: { w1: { byRancher: true } } } }],
    ["Plan system-upgrade/servers", { rancher: { plans: [plan("rancher/rke2-upgrade")] } }],
    ["version management", { rancher: { plans: [plan("example.com/own", { "rancher-managed": "true" })] } }],
    ["Cluster API made w1", { nodes: nodesOf(1, 2, { w1: { annotations: { "cluster.x-k8s.io/machine": "m" } } }) }],
  ])("is refused, saying %s", async (reason, spec) => {
    const { severity, summary, fix } = await owned(spec);
    expect([severity, summary + fix]).toEqual(["blocker", expect.stringContaining(reason)]);
  });

  test("a Plan that patches the system is no owner, and Rancher's agent alone is a warning", async () => {
    expect(await owned({ rancher: { plans: [plan("example.com/os-patch")] } })).toBeUndefined();
    const agent = { kind: "Deployment", namespace: "cattle-system", name: "cattle-cluster-agent" };
    expect(await owned({ workloads: [WEB, agent] })).toMatchObject({ severity: "warning" });
  });
});
