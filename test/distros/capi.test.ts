import { describe, expect, test } from "vitest";
import { KUBECONFIG } from "../../src/demo/fleet/capi/capi.ts";
import { stepsOf } from "../../src/planning/plan.ts";
import { MINUTE } from "../../src/runtime/clock.ts";
import { NEW, nodesOf, OLD } from "../simulation/rig.ts";
import { capiRig, isPatchOf, KUBEADM, lastOf, RKE2, versionOf } from "./capi-rig.ts";
import { contract } from "./contract.ts";

const NO_CA_CERTS =
  'level=fatal msg="failed to get CA certs: Get \\"https://192.0.2.1:9345/cacerts\\": no route to host"';
const QUICK = "capi: { machineTimeout: 2m }";
const TWO = { deployments: { b: 1, a: 1 }, nodes: nodesOf(1, 2) };

for (const shape of [
  { kind: KUBEADM, apiVersion: "v1beta2" },
  { kind: RKE2, apiVersion: "v1beta1", topology: true },
]) {
  describe(`with ${shape.kind}`, () =>
    contract("capi", {
      make: () => capiRig({ ...shape, nodes: nodesOf(1, 3), config: shape.topology ? QUICK : "" }),
      from: versionOf(shape.kind, OLD),
      wanted: NEW,
      to: versionOf(shape.kind, NEW),
      breakWorker: (rig) => rig.breakBoot(NO_CA_CERTS),
      mendWorker: (rig) => rig.mend(),
      restores: false,
      secrets: [KUBECONFIG, btoa(KUBECONFIG), "the-template's-own"],
    }));
}

test.each([
  [KUBEADM, "v1beta1", false],
  [KUBEADM, "v1beta1", true],
  [KUBEADM, "v1beta2", true],
  [RKE2, "v1beta1", false],
  [RKE2, "v1beta2", false],
  [RKE2, "v1beta2", true],
])("%s in %s, with a ClusterClass %s: up, workers back, and up again", async (kind, apiVersion, topology) => {
  const rig = capiRig({ kind, apiVersion, topology, nodes: nodesOf(1, 2) });
  const [old, fresh] = [versionOf(kind, OLD), versionOf(kind, NEW)];
  const run = await rig.upgrade();
  expect(rig.writes().map(lastOf)).toEqual(topology ? ["prod"] : ["prod-cp", "prod-md-0"]);
  expect(rig.writes().filter(({ body }) => !body.metadata.resourceVersion)).toEqual([]);

  expect((await run.rollBack("revert")).summary).toContain(`The control plane stays on ${fresh}.`);
  await rig.clock.sleep(10 * MINUTE);
  expect([rig.controlPlane(), rig.workers()]).toEqual([[fresh], [old]]);

  await rig.upgrade();
  expect(rig.workers()).toEqual([fresh]);
  expect(JSON.stringify(rig.capi.objects.list())).not.toMatch(/defer-upgrade|skip-preflight/);
});

test.each([false, true])("a minor at a time, each control plane wholly first (ClusterClass: %s)", async (topology) => {
  const rig = capiRig({ topology, deployments: { b: 1, a: 1 } });
  const run = await rig.upgrade("1.31");
  expect(run.history[0].plan.hops).toEqual(["v1.30.14", "v1.31.14"]);
  for (const { nodes } of rig.states()) {
    const kubelets = (role) => nodes.flatMap((node) => (node.controlPlane === role ? node.kubelet : [])).sort();
    expect(kubelets(false).at(-1) <= kubelets(true)[0]).toBe(true);
  }
  const machines = stepsOf(run.history[0].plan).filter(({ kind }) => kind === "capi-machine");
  const workers = topology ? ["prod-b", "prod-a"] : ["prod-a", "prod-b"];
  expect(machines.slice(0, 5).map(({ target }) => target)).toEqual(["prod-cp", "prod-cp", "prod-cp", ...workers]);
  expect(new Set(run.notes().filter((note) => note.includes(" is Ready on "))).size).toBe(10);
});

test("a new RKE2 revision is rolled out, and a release candidate is refused", async () => {
  const rig = capiRig({ kind: RKE2, nodes: nodesOf(1, 1) });
  await expect(rig.inspect("v1.30.9-rc1+rke2r1")).rejects.toThrow("no release candidate");
  await rig.upgrade(OLD);
  expect([rig.controlPlane(), rig.workers()]).toEqual([["v1.29.4+rke2r2"], ["v1.29.4+rke2r2"]]);
  await expect(rig.inspect("v1.29.4+rke2r1")).rejects.toMatchObject({ code: "downgrade" });
});

test("workers that were rolled back are brought level before a topology goes further", async () => {
  const rig = capiRig({ topology: true, nodes: nodesOf(1, 1) });
  await (await rig.upgrade()).rollBack("revert");
  expect(await rig.findings("1.30")).toHaveProperty("workers-catch-up");
  await rig.upgrade("1.30");
  expect(rig.workers()).toEqual(["v1.30.14"]);
});

describe("GitOps", () => {
  const FLUX = { metadata: { labels: { "kustomize.toolkit.fluxcd.io/name": "clusters" } } };
  const RAISED = { spec: { topology: { version: NEW } } };

  test.each([
    ["Flux", FLUX],
    ["Argo CD", { metadata: { annotations: { "argocd.argoproj.io/tracking-id": "prod" } } }],
    ["Argo CD", { metadata: { managedFields: [{ manager: "argocd-controller" }] } }],
  ])("where %s owns the Cluster, the diff is posted, and its sync is waited for and gated", async (tool, mark) => {
    const rig = capiRig({ topology: true, nodes: nodesOf(1, 1) });
    rig.capi.patch("clusters", "prod", mark);
    const diff = `Cluster prod: spec.topology.version: ${OLD} → ${NEW}`;
    expect((await rig.findings())["changed-through-git"].summary).toContain(diff);
    const run = await rig.begin();
    const committing = rig.clock.sleep(5 * MINUTE).then(() => {
      const notes = run.notes();
      rig.capi.patch("clusters", "prod", RAISED);
      return notes;
    });
    await run.finish();
    expect(await committing).toEqual([diff, `Waiting for ${tool} to sync: ${diff}`]);
    expect([rig.writes(), rig.workers()]).toEqual([[], [NEW]]);
  });

  test("the wait has a deadline, can be stopped, and leaves nothing to undo", async () => {
    const rig = capiRig({ image: `kube-${OLD}`, config: "capi: { gitOps: true, syncTimeout: 1m }" });
    const [run, stopping] = [await rig.begin(), new AbortController()];
    void rig.clock.sleep(MINUTE / 2).then(() => stopping.abort());
    expect(await run.carryOut({ stop: stopping.signal })).toMatchObject({ result: "stopped" });
    expect(run.notes()[0]).toContain(`is a copy of prod-cp with spec.template.spec.image: kube-${OLD} → kube-${NEW}`);
    expect(await run.fail()).toMatchObject({
      message: expect.stringContaining("waiting for GitOps to sync"),
      fix: expect.stringContaining("Commit the change"),
    });
    await run.rollBack("clean-up");
    expect(rig.writes()).toEqual([]);
  });

  test("a version that something unmarked puts back fails the run at once", async () => {
    const rig = capiRig();
    const putBack = () => rig.capi.patch("kubeadmcontrolplanes", "prod-cp", { spec: { version: OLD } });
    rig.when(isPatchOf("kubeadmcontrolplanes"), () => void rig.clock.sleep(5000).then(putBack));
    expect((await (await rig.begin()).fail()).fix).toContain("gitOps: true");
  });
});

describe("a run", () => {
  test("a stop waits for the rollout in hand, and starts no other", async () => {
    const rig = capiRig(TWO);
    const [run, stopping] = [await rig.begin(), new AbortController()];
    rig.when(isPatchOf("machinedeployments"), () => stopping.abort());
    expect(await run.carryOut({ stop: stopping.signal })).toMatchObject({ result: "stopped" });
    expect(rig.workers()).toEqual([OLD, NEW]);
    rig.capi.patch("machinedeployments", "prod-b", { spec: { replicas: 3 } });
    await run.finish("resume");
    expect(rig.workers()).toEqual([NEW]);
  });

  test("a machine that does not come up costs one deadline, however many wait behind it", async () => {
    const rig = capiRig({ config: QUICK });
    rig.breakBoot("quota exceeded", true);
    const run = await rig.begin();
    expect((await run.fail()).title).toBe("replace machine 1 of 3");
    expect(run.notes().filter((note) => note.startsWith("Gave up"))).toHaveLength(1);
  });

  test("a write that races another is made again on top of it", async () => {
    const rig = capiRig({ topology: true, image: `kube-${OLD}`, nodes: nodesOf(1, 1) });
    const variables = [
      { name: "zone", value: "b" },
      { name: "image", value: `kube-${OLD}` },
    ];
    rig.when(
      isPatchOf("clusters"),
      () => rig.capi.patch("clusters", "prod", { spec: { topology: { variables } } }),
      "before",
    );
    await rig.upgrade();
    expect(rig.spec("clusters", "prod").topology.variables).toEqual([
      variables[0],
      { name: "image", value: `kube-${NEW}` },
    ]);
  });

  test("a replica that has lost its lease writes nothing to the management cluster", async () => {
    const rig = capiRig();
    const run = await rig.begin();
    await run.carryOut({ stagingOnly: true });
    const before = rig.effects().length;
    const journal = { record: async () => {}, confirmLease: () => Promise.reject(new Error("lease lost")) };
    await expect(run.carryOut({ journal })).rejects.toThrow("lease lost");
    expect(rig.effects()).toHaveLength(before);
  });

  test("a run whose lock has gone to another changes nothing", async () => {
    const rig = capiRig();
    const [first, second] = [await rig.begin(), await rig.begin()];
    await first.carryOut({ stagingOnly: true });
    rig.faults.deleteLock();
    await second.carryOut({ stagingOnly: true });
    expect((await first.fail()).message).toContain(second.key);
    expect(rig.writes()).toEqual([]);
  });

  test("a stuck control plane has no way back, and abandoning says that its rollout goes on", async () => {
    const rig = capiRig({ config: QUICK });
    rig.breakBoot("quota exceeded", true);
    const run = await rig.begin();
    await run.fail();
    expect((await run.route("revert")).refused).toContain("a control plane cannot be taken back");
    await run.follow(rig.cluster.release(run.history)).finish();
    expect(run.notes()).toContain("Cluster API goes on replacing the machines of KubeadmControlPlane prod-cp.");
  });

  test("with a ClusterClass, rolling back a stuck control plane keeps the workers from following it", async () => {
    const rig = capiRig({ topology: true, config: QUICK });
    rig.breakBoot("quota exceeded", true);
    const run = await rig.begin();
    await run.fail();
    expect((await run.rollBack("revert")).summary).toContain(`The control plane goes on to ${NEW}.`);
    rig.mend();
    await rig.clock.sleep(20 * MINUTE);
    expect([rig.controlPlane(), rig.workers()]).toEqual([[NEW], [OLD]]);
  });

  test("preflight checks that were skipped already stay so, and no others", async () => {
    const rig = capiRig({ nodes: nodesOf(1, 1) });
    const annotations = { "machineset.cluster.x-k8s.io/skip-preflight-checks": "ControlPlaneIsStable" };
    rig.capi.patch("machinedeployments", "prod-md-0", { metadata: { annotations } });
    await (await rig.upgrade()).rollBack("revert");
    await rig.upgrade();
    expect(rig.capi.objects.get("machinedeployments", "prod-md-0").metadata.annotations).toEqual(annotations);
  });

  test("after two minors, workers go back one", async () => {
    const rig = capiRig({ nodes: nodesOf(1, 1) });
    await (await rig.upgrade("1.31")).rollBack("revert");
    expect(rig.workers()).toEqual(["v1.30.14"]);
  });

  test("without the database, workers go back by the record in the management cluster", async () => {
    const rig = capiRig({ nodes: nodesOf(1, 1) });
    await expect(rig.cluster.recover()).rejects.toMatchObject({ code: "no-backup" });
    const { key } = await rig.upgrade();
    const found = await rig.cluster.recover();
    expect(found.key).toBe(key);
    await rig.runOf(found.upgrade.plan, key).rollBack("revert");
    expect(rig.workers()).toEqual([OLD]);
  });
});
