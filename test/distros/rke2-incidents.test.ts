import { describe, expect, test } from "vitest";
import { stepsOf } from "../../src/planning/plan.ts";
import { allOn, isJob, nodesOf } from "../simulation/rig.ts";
import { NEW, OLD, rancherRig } from "./rancher-rig.ts";

describe("ingress-nginx's default backend, rke2#7652", () => {
  const withBackend = (version, defaultBackend = { enabled: true }) =>
    rancherRig({ version, rancher: { defaultBackend } });

  test.each([
    ["v1.29.12", "v1.29.13"],
    ["v1.30.8", "v1.30.9"],
    ["v1.31.4", "v1.31.5"],
    ["v1.32.0", "v1.32.1"],
  ])("from %s the card predicts it for %s, and only where the backend is enabled", async (from, to) => {
    const predicted = async (enabled) =>
      (await withBackend(`${from}+rke2r1`, { enabled }).inspect(to)).findings.filter(({ fix }) => fix.includes("7652"));
    expect(await predicted(true)).toMatchObject([{ id: "known-bad-release", severity: "blocker" }]);
    expect(await predicted("true")).toHaveLength(1);
    expect(await predicted(false)).toEqual([]);
  });

  test("the gate waits for the new Job, fails on it with Helm's error, and Retry finishes once the value is gone", async () => {
    const rig = withBackend("v1.30.8+rke2r1");
    const run = await rig.begin("v1.30.9");
    const failure = await run.fail();
    expect(failure.message).toContain("nil pointer evaluating interface {}.global");
    expect(failure.cause.kind).toBe("helm-chart-render-failed");
    expect(rig.swapped()).toEqual(["cp1"]);
    const controllers = [...rig.sim.store().tables.pods.values()].filter(({ app }) => app.endsWith("nginx-controller"));
    expect(controllers.map(({ ready }) => ready)).toEqual([true, true, true]);

    rig.spec.defaultBackend = { enabled: false };
    await run.finish("retry");
    expect(rig.versions()).toEqual(allOn("v1.30.9+rke2r1"));
  });

  test("a Job that is merely at work as the plan is made is not excused, and one that crashes already is", async () => {
    const justEnabled = (version) => {
      const rig = withBackend(version, { enabled: false });
      rig.spec.defaultBackend = { enabled: true };
      rig.faults.write("configmaps", "wakes-the-controllers");
      return rig;
    };
    const working = justEnabled("v1.30.8+rke2r1");
    expect(working.sim.store().tables.helmcharts.get("kube-system/rke2-ingress-nginx").job.complete).toBe(false);
    expect((await (await working.begin("v1.30.9")).fail()).cause.kind).toBe("helm-chart-render-failed");

    const crashing = justEnabled("v1.30.9+rke2r1");
    await crashing.clock.sleep(60_000);
    expect(await crashing.findings("v1.30.11")).toHaveProperty("helm-chart-failing");
  });

  test("a revert takes the server back to the chart that renders", async () => {
    const rig = withBackend("v1.30.8+rke2r1");
    const run = await rig.begin("v1.30.9");
    await run.fail();
    await run.rollBack("revert");
    expect(rig.versions()).toEqual(allOn("v1.30.8+rke2r1"));
    expect(rig.sim.store().tables.helmcharts.get("kube-system/rke2-ingress-nginx").job.complete).toBe(true);
  });

  test("ErrImagePull after the mended chart is warned of, and is told apart from the render error", async () => {
    const rig = withBackend("v1.30.8+rke2r1");
    expect(await rig.findings("v1.30.11")).toHaveProperty("default-backend-image.severity", "warning");
    const failure = await (await rig.begin("v1.30.11")).fail();
    expect(failure.message).toMatch(/defaultbackend.*ErrImagePull/);
    expect(failure.cause.kind).toMatch(/^image-/);
  });

  test("with an image of the operator's own, the mended chart goes through", async () => {
    const rig = withBackend("v1.30.8+rke2r1", { enabled: true, image: { repository: "example.com/backend" } });
    expect(await rig.findings("v1.30.11")).not.toHaveProperty("default-backend-image");
    await rig.upgrade("v1.30.11");
  });
});

describe("flapping pods on arm64, rke2#6235", () => {
  const candidate = "v1.30.2-rc5+rke2r1";
  const arm = { arch: "arm64" };
  const mixed = (more) => rancherRig({ nodes: nodesOf(1, 3, { w2: arm, w3: arm }), ...more });
  const predicted = async (rig, to) => (await rig.inspect(to)).findings.some(({ fix }) => fix.includes("6235"));

  test("the card predicts it for the suspect candidates on arm64 alone", async () => {
    expect(await predicted(mixed(), candidate)).toBe(true);
    expect(await predicted(mixed(), "v1.30.2-rc7+rke2r1")).toBe(false);
    expect(await predicted(mixed(), "v1.30.2")).toBe(false);
    expect(await predicted(rancherRig(), candidate)).toBe(false);
  });

  test("with default settings an arm64 canary stops the run, though its pods are Running at times", async () => {
    const rig = mixed({ rancher: { flaps: { version: candidate, from: "node" } } });
    const run = await rig.begin(candidate);
    expect((await run.fail()).message).toContain("rke2-canal");
    expect(rig.swapped()).toEqual(["cp1", "w2"]);
    await run.rollBack("revert");
    expect(rig.sim.machine("w2").files.kubelet).toBe(OLD);
  });

  test("when the fault comes with the chart, the run stops before any agent", async () => {
    const rig = mixed({ rancher: { flaps: { version: candidate, from: "chart" } } });
    const failure = await (await rig.begin(candidate)).fail();
    expect(failure.message).toContain("rke2-canal");
    expect(rig.swapped()).toEqual(["cp1"]);
  });
});

describe("a changed ingress controller, rke2#6825", () => {
  const traefik = { "ingress-controller": "traefik" };
  const servers = (version) => rancherRig({ version, nodes: nodesOf(3, 1) });

  test.each([
    ["ingress-controller", "traefik"],
    ["cni", "cilium"],
  ])("an edit of `%s` that the restart would activate is blocked for good", async (key, value) => {
    for (const edited of [["cp2"], ["cp1", "cp2", "cp3"]]) {
      const rig = servers("v1.31.0+rke2r1");
      for (const name of edited) rig.edit(name, { [key]: value });
      const found = (await rig.findings("v1.31.4"))[`${key}-changed`];
      expect(found).toMatchObject({ severity: "blocker", summary: expect.stringContaining(`cp2 (${value})`) });
      expect(found.acceptable).toBeFalsy();
      expect(found.summary.includes("servers differ")).toBe(edited.length === 1);
    }
  });

  test("where the release can switch, it can be accepted if all servers agree", async () => {
    const rig = servers("v1.34.2+rke2r1");
    rig.edit("cp1", traefik);
    expect((await rig.findings("v1.34.4"))["ingress-controller-changed"].acceptable).toBeFalsy();
    for (const name of ["cp2", "cp3"]) rig.edit(name, traefik);
    expect((await rig.findings("v1.34.4"))["ingress-controller-changed"].acceptable).toHaveLength(3);
  });

  test("a cluster that was founded with Traefik is not blocked", async () => {
    const rig = rancherRig({ version: NEW, rancher: { nodes: { cp1: { settings: traefik } } } });
    expect(await rig.findings("v1.31.4")).not.toHaveProperty("ingress-controller-changed");
  });

  test.each(["cp1", "cp3"])("an edit on %s that slips in during the run is diagnosed", async (name) => {
    const rig = servers("v1.31.0+rke2r1");
    rig.when(isJob("swap", name), () => rig.edit(name, traefik));
    const failure = await (await rig.begin("v1.31.4")).fail();
    expect(failure.cause.kind).toBe("ingress-controller-changed");
    expect(rig.swapped()).not.toContain("w1");
  });
});

describe("etcd 3.6, which needs 3.5.26 first", () => {
  test.each([
    ["v1.33.5+rke2r1", "v1.33.13", ["v1.33.10+rke2r1", "v1.33.13+rke2r2"]],
    ["v1.33.7+rke2r1", "v1.33.11", ["v1.33.10+rke2r1", "v1.33.11+rke2r1"]],
    ["v1.33.7+rke2r3", "v1.33.11", ["v1.33.11+rke2r1"]],
    ["v1.32.5+rke2r1", "v1.34.4", ["v1.33.10+rke2r1", "v1.34.4+rke2r1"]],
    ["v1.32.13+rke2r1", "v1.33.13", ["v1.33.13+rke2r2"]],
    ["v1.33.5+rke2r1", "v1.33.9", ["v1.33.9+rke2r1"]],
    ["v1.33.11+rke2r1", "v1.34.4", ["v1.34.4+rke2r1"]],
    ["v1.33.5+k3s1", "v1.34.4", ["v1.33.10+k3s1", "v1.34.4+k3s1"]],
  ])("from %s to %s the servers go through %j", async (version, to, hops) => {
    expect((await rancherRig({ version }).inspect(to)).plan.hops).toEqual(hops);
  });

  test("every member runs 3.5.26 before any runs 3.6, agents move once, and only a restore goes back", async () => {
    const rig = rancherRig({ version: "v1.33.5+rke2r1", nodes: nodesOf(3, 1) });
    expect(await rig.findings("v1.33.11")).toHaveProperty("etcd-stepping-stone");
    let members = [];
    const isLastHop = (effect) => isJob("swap")(effect) && effect.params.version.startsWith("v1.33.11");
    rig.when(isLastHop, () => {
      members = ["cp1", "cp2", "cp3"].map((name) => rig.sim.machine(name).staticPods.get("etcd").version);
    });
    const run = await rig.upgrade("v1.33.11");
    expect(members).toEqual(["3.5.26", "3.5.26", "3.5.26"]);
    expect(rig.swapped().filter((name) => name === "w1")).toHaveLength(1);
    const reverted = stepsOf((await run.route("revert")).plan).filter(({ kind }) => kind === "revert");
    expect(reverted.map(({ target }) => target)).toEqual(["w1"]);
    await run.rollBack("restore");
    expect(rig.versions()).toEqual(allOn("v1.33.5+rke2r1"));
  });

  test("a mirror without a stepping stone blocks the run", async () => {
    const rig = rancherRig({ version: "v1.33.5+rke2r1", rancher: { withheld: /^v1\.33\.(8|9|10|7\+rke2r3)/ } });
    expect(await rig.findings("v1.33.11")).toHaveProperty("etcd-version-path.severity", "blocker");
  });

  test("k3s on SQLite needs none", async () => {
    const rig = rancherRig({ version: "v1.33.5+k3s1", rancher: { sqlite: true } });
    expect((await rig.inspect("v1.33.11")).plan.hops).toEqual(["v1.33.11+k3s1"]);
  });
});
