import { basename } from "node:path";
import { describe, expect, test } from "vitest";
import { MINUTE } from "../../src/runtime/clock.ts";
import { allOn, isJob, NEW, nodesOf, OLD, PATCH, targetsOf } from "../simulation/rig.ts";
import { recordsAt, sealosRig } from "./sealos-rig.ts";

const clusterfileAt = (version, others = 0) => ({
  image: `labring/kubernetes:${version}`,
  version,
  others,
  mountPoint: "/old",
});

describe("what sealos's own upgrade tripped over", () => {
  test("images get kubeadm's names before it asks for them, and the card says so", async () => {
    const { findings, begin, on } = sealosRig();
    expect((await findings())["image-name-mismatch"]).toMatchObject({ severity: "note" });
    expect(await (await begin()).carryOut({ stagingOnly: true })).toEqual({ result: "finished" });
    expect([[...on("cp1").named], [...on("w1").named]]).toEqual([[NEW], [NEW]]);
  });

  test("images that were collected between staging and the window are fetched again", async () => {
    const { begin, on, versions } = sealosRig();
    const run = await begin();
    await run.carryOut({ stagingOnly: true });
    Object.assign(on("cp1"), { pulled: new Set(), named: new Set() });
    await run.finish("start");
    expect(versions()).toEqual(allOn(NEW));
  });

  test("a registry that stays away is named, and Retry goes on once it is back", async () => {
    const { begin, registry, versions } = sealosRig();
    registry.upAt = Infinity;
    const run = await begin();
    expect((await run.fail()).cause.kind).toBe("embedded-registry-down");
    registry.upAt = 0;
    await run.finish("retry");
    expect(versions()).toEqual(allOn(NEW));
  });

  test("kubeadm gets no --config, and its CreateJob check does not stop it", async () => {
    const { upgrade, versions } = sealosRig({ sealos: { healthJobFails: true } });
    await upgrade();
    expect(versions()).toEqual(allOn(NEW));
  });

  test("kubeadm outlasts an API that is away for a minute", async () => {
    const { when, faults, upgrade, jobs } = sealosRig();
    when(isJob("kubeadm", "w1"), () => faults.apiAway(MINUTE));
    await upgrade();
    expect(jobs("kubeadm").map(({ node }) => node)).toEqual(["cp1", "w1"]);
  });

  test("the shim speaks CRI v1 before a 1.26 kubelet starts", async () => {
    const { upgrade, versions, on } = sealosRig({ version: "v1.25.16" });
    expect(on("w1").shim).toBe("v1alpha2");
    await upgrade("1.26");
    expect([versions(), on("w1").shim]).toEqual([allOn("v1.26.15"), "v1"]);
  });

  test("from 1.26 to 1.33, flags, identities and lifetimes come out right, and no kubeconfig is spread", async () => {
    const { upgrade, versions, on, records, effects } = sealosRig({ version: "v1.26.15", nodes: nodesOf(3, 1) });
    expect(on("cp2")).toMatchObject({ flags: expect.arrayContaining(["container-runtime"]), oldIdentities: true });
    await upgrade("1.33");
    expect([versions(), records()]).toEqual([allOn("v1.33.5"), recordsAt("v1.33.5")]);
    for (const name of ["cp1", "cp2", "cp3"]) expect(on(name)).toMatchObject({ longLived: true, oldIdentities: false });
    expect(on("w1").flags).toEqual(["container-runtime-endpoint"]);
    const sent = effects().flatMap(({ effect }) => (effect.type === "file" ? basename(effect.path) : []));
    expect(sent).toContain("kubelet");
    expect(sent.filter((name) => name.endsWith(".conf"))).toEqual([]);
  });

  test("a kubelet is swapped and reverted together with the config of its own minor", async () => {
    const { begin, faults, sim } = sealosRig();
    faults.breakKubelet("w1", NEW);
    const run = await begin();
    await run.fail();
    expect(sim.machine("w1").files).toMatchObject({ kubelet: NEW, config: { writtenBy: 30 } });
    await run.rollBack("revert");
    expect(sim.machine("w1").files).toMatchObject({ kubelet: OLD, config: { writtenBy: 29 } });
  });

  test("identities that an earlier run left from before 1.29 are reissued by the next", async () => {
    const { upgrade, on } = sealosRig({ sealos: { nodes: { cp1: { oldIdentities: true } } } });
    await upgrade();
    expect(on("cp1")).toMatchObject({ longLived: true, oldIdentities: false });
  });

  test("short-lived certificates are left to kubeadm to renew", async () => {
    const { upgrade, jobs, on } = sealosRig({ version: "v1.28.15", sealos: { nodes: { cp1: { longLived: false } } } });
    await upgrade("1.29");
    expect([jobs("reissue-identities"), on("cp1").oldIdentities]).toEqual([[], false]);
  });

  test("a run that sealos left with the control plane done is finished at that same version", async () => {
    const nodes = nodesOf(1, 1, { w1: { kubelet: OLD } });
    const rig = sealosRig({ version: NEW, nodes, sealos: { nodes: { cp1: { clusterfile: clusterfileAt(OLD, 1) } } } });
    expect((await rig.findings())["clusterfile-out-of-step"]).toMatchObject({ severity: "note" });
    await rig.upgrade();
    expect([rig.versions(), rig.records(), rig.on("cp1").clusterfile.others]).toEqual([allOn(NEW), recordsAt(NEW), 0]);
    expect(rig.jobs("swap").map(({ node }) => node)).toEqual(["w1"]);
  });

  test("a run that sealos left hanging, with only kubeadm-config changed, is done from the start", async () => {
    const nodes = nodesOf(1, 1, { cp1: { kubelet: OLD, manifests: OLD }, w1: { kubelet: OLD } });
    const rig = sealosRig({ version: NEW, nodes, sealos: { nodes: { cp1: { clusterfile: clusterfileAt(OLD, 1) } } } });
    await rig.upgrade();
    expect([rig.versions(), rig.records()]).toEqual([allOn(NEW), recordsAt(NEW)]);
    expect(rig.jobs("kubeadm")[0].params.command).toBe("apply");
  });

  test("a cluster upgraded by hand only has its Clusterfile brought up to date", async () => {
    const cp1 = { clusterfile: clusterfileAt(OLD), rootfs: OLD };
    const { upgrade, records, jobs } = sealosRig({ version: NEW, sealos: { nodes: { cp1 } } });
    await upgrade();
    expect([records(), jobs("swap"), jobs("kubeadm")]).toEqual([recordsAt(NEW), [], []]);
  });
});

describe("the Clusterfile and rootfs", () => {
  test("every master's copy names the mount of the node that has sealos, wherever the registry is", async () => {
    const { upgrade, on, records } = sealosRig({ nodes: nodesOf(3, 1), sealos: { keeper: "cp2", registry: "w1" } });
    await upgrade();
    expect(records()).toEqual(recordsAt(NEW));
    expect([on("cp1").clusterfile, on("cp3").clusterfile]).toEqual([on("cp2").clusterfile, on("cp2").clusterfile]);
  });

  test("are right for `sealos add` when a worker fails, after a revert, and after a restore", async () => {
    const { begin, faults, records } = sealosRig();
    faults.breakKubelet("w1", NEW);
    const run = await begin();
    await run.fail();
    expect(records().clusterfiles).toEqual(recordsAt(NEW).clusterfiles);
    await run.rollBack("revert");
    expect(records()).toEqual(recordsAt(NEW, OLD));
    await run.rollBack("restore");
    expect(records()).toEqual(recordsAt(OLD));
  });

  test("go back in a restore though the old cluster image can no longer be had", async () => {
    const { upgrade, records } = sealosRig({ sealos: { published: [NEW], nodes: { cp1: { clusterImages: [] } } } });
    await (await upgrade()).rollBack("restore");
    expect(records()).toEqual(recordsAt(OLD));
  });

  test("go back to what they said, where the version before had been reached by hand and has no image", async () => {
    const cp1 = { clusterfile: clusterfileAt(OLD) };
    const { upgrade, records } = sealosRig({
      version: PATCH,
      sealos: { published: [NEW], nodes: { cp1: { ...cp1, clusterImages: [] } } },
    });
    await (await upgrade()).rollBack("restore");
    expect(records()).toEqual(recordsAt(OLD, PATCH));
  });

  test("go back with a patch that is reverted, whose older images get kubeadm's names too", async () => {
    const { upgrade, records, versions } = sealosRig();
    await (await upgrade(PATCH)).rollBack("revert");
    expect([versions(), records()]).toEqual([allOn(OLD), recordsAt(OLD)]);
  });
});

describe("planning", () => {
  test("a minor means its newest patch that has a cluster image", async () => {
    const { inspect } = sealosRig({ sealos: { published: ["v1.30.3", NEW] } });
    expect((await inspect("1.30")).plan.to).toBe(NEW);
    await expect(inspect("v1.30.10")).rejects.toMatchObject({ code: "unknown-release" });
  });

  test("behind an air gap it means the newest that was loaded", async () => {
    const clusterImages = [OLD, "v1.30.3"].map((version) => `docker.io/labring/kubernetes:${version}`);
    const { upgrade, versions, inspect } = sealosRig({
      sealos: { offline: "i/o timeout", nodes: { cp1: { clusterImages } } },
    });
    await expect(inspect(NEW)).rejects.toThrow("i/o timeout");
    await upgrade("1.30");
    expect(versions()).toEqual(allOn("v1.30.3"));
  });

  test.each([
    ["sealos-missing", { clusterImages: undefined }],
    ["clusterfile-unreadable", { clusterfile: "unreadable" }],
    ["not-sealos", { name: undefined }],
  ])("there is no plan when the first master shows %s", async (code, cp1) => {
    await expect(sealosRig({ sealos: { nodes: { cp1 } } }).inspect()).rejects.toMatchObject({ code });
  });

  test.each([
    ["not-set-up-by-sealos", "blocker", { sealos: { nodes: { w1: { name: undefined } } } }],
    ["mixed-architectures", "blocker", { nodes: nodesOf(1, 1, { w1: { arch: "arm64" } }) }],
    ["kubelet-flag-mangled", "blocker", { sealos: { nodes: { w1: { mangled: "/etc/default/kubelet" } } } }],
    ["openssl-missing", "blocker", { version: "v1.28.15", sealos: { nodes: { cp1: { hasOpenssl: false } } } }],
    [
      "clusterfile-unreadable",
      "blocker",
      { nodes: nodesOf(3, 0), sealos: { nodes: { cp3: { clusterfile: "unreadable" } } } },
    ],
    [
      "patch-image",
      "blocker",
      { sealos: { nodes: { cp1: { clusterfile: { ...clusterfileAt(OLD), patches: "example.com/patch:v1" } } } } },
    ],
    ["registry-elsewhere", "blocker", { sealos: { registry: "elsewhere" } }],
    ["cluster-image-too-large", "blocker", { nodes: nodesOf(1, 1, { cp1: { freeKb: 2_000_000 } }) }],
    ["sealos-run-elsewhere", "warning", { sealos: { nodes: { cp1: { clusterImages: [] } } } }],
    ["version-owned-elsewhere", "blocker", { config: "distribution: kubeadm" }],
  ])("%s is found", async (id, severity, spec) => {
    expect((await sealosRig(spec).findings())[id]).toMatchObject({ severity });
  });

  test("a node that is skipped gets nothing", async () => {
    const { inspect } = sealosRig({ nodes: nodesOf(1, 2), config: "nodes: { w2: { skip: true } }" });
    expect(targetsOf((await inspect()).plan, "align-rootfs")).toEqual(["cp1", "w1"]);
  });
});
