import { expect, test } from "vitest";
import { MINUTE } from "../../src/runtime/clock.ts";
import { allOn, DB, isJob, NEW, nodesOf, OLD, PATCH, rig, targetsOf, WEB } from "../simulation/rig.ts";

const namesOf = (routes) => routes.map(({ route }) => route);
const ranTwice = ({ nodes }) => nodes.flatMap(({ pods }) => pods).some((pod, index, all) => all.indexOf(pod) !== index);

async function upgraded(spec = {}, version = NEW) {
  const world = rig({ workloads: [WEB, DB], ...spec });
  return { ...world, run: await world.upgrade(version) };
}

function expectAtRest({ sim, cordoned }) {
  expect([cordoned(), sim.state().lock]).toEqual([[], undefined]);
  expect(sim.state().nodes.every(({ ready }) => ready)).toBe(true);
}

test("after staging alone, clean up is the one route and leaves nothing", async () => {
  const world = rig();
  const run = await world.begin();
  await run.carryOut({ stagingOnly: true });
  expect(namesOf(await run.routes())).toEqual(["clean-up"]);
  await run.rollBack("clean-up");
  expect(["cp1", "w1", "w2"].map((name) => world.sim.machine(name).directories.size)).toEqual([0, 0, 0]);
  expectAtRest(world);
});

test("revert puts the broken node back first and undrained, and the newer minor's control plane stays", async () => {
  const world = rig({ nodes: nodesOf(1, 3, { w2: { install: "apt" } }) });
  world.faults.breakKubelet("w2", NEW);
  const run = await world.begin();
  await run.fail();
  expect(namesOf(await run.routes())).toEqual(["revert", "restore"]);
  const { plan, summary, loses } = await run.rollBack("revert");
  expect([summary, loses]).toEqual([expect.stringContaining(`control plane stays on ${NEW}`), []]);
  expect([world.jobs("revert")[0].node, targetsOf(plan, "drain")]).toEqual(["w2", ["w1"]]);
  expect(world.versions()).toEqual({ kubelets: [OLD], apiServers: [NEW] });
  expectAtRest(world);
});

test("a patch upgrade that succeeded is reverted whole, and needs no restore", async () => {
  const world = await upgraded({ nodes: nodesOf(3, 2) }, PATCH);
  expect(namesOf(await world.run.routes())).toEqual(["revert"]);
  await world.run.rollBack("revert");
  expect([world.versions(), world.sim.store().version]).toEqual([allOn(OLD), OLD]);
  expect(world.states().every(({ nodes }) => nodes.filter(({ etcd }) => etcd).length >= 2)).toBe(true);
  expectAtRest(world);
});

test("revert brings back an API that a patch release took down", async () => {
  const world = await upgraded({}, PATCH);
  world.faults.breakApiServer(PATCH);
  await world.run.rollBack("revert");
  expect(world.versions()).toEqual(allOn(OLD));
});

test("after four minors, kubelets go back only as far as skew allows", async () => {
  const world = await upgraded({ nodes: nodesOf(1, 1), workloads: [] }, "v1.33.1");
  await world.run.rollBack("revert");
  expect(world.versions()).toEqual({ kubelets: ["v1.32.9"], apiServers: ["v1.33.1"] });
});

test("restore counts what it loses, runs no pod twice, and the cluster upgrades again", async () => {
  const world = rig({ nodes: nodesOf(3, 2), workloads: [WEB, DB] });
  world.faults.write("configmaps", "before");
  const run = await world.upgrade();
  world.faults.write("configmaps", "after");
  world.faults.write("persistentvolumeclaims", "data");
  const { loses } = await run.rollBack("restore");
  expect(loses.slice(0, 2)).toEqual([
    "persistentvolumeclaims: 1 created since, and will vanish (default/data)",
    "configmaps: 1 created since, and will vanish (default/after)",
  ]);
  const { configmaps } = world.sim.store().tables;
  expect([configmaps.has("default/before"), configmaps.has("default/after")]).toEqual([true, false]);
  expect(world.states().filter(ranTwice)).toEqual([]);
  expect(world.versions()).toEqual(allOn(OLD));
  expectAtRest(world);
  await world.upgrade();
  expect(world.versions()).toEqual(allOn(NEW));
});

test("with every API server down, restore works from the nodes' backups alone", async () => {
  const world = await upgraded({ nodes: nodesOf(1, 2) });
  world.faults.breakApiServer(NEW);
  const { key, upgrade } = await world.cluster.recover();
  expect(key).toBe(world.run.key);
  await world.runOf(upgrade.plan, key).rollBack("restore");
  expect(world.versions()).toEqual(allOn(OLD));
});

test("a restore that fails half way refuses a revert, and can be retried", async () => {
  const world = await upgraded();
  world.faults.failJob("cp1", "restore-node", "cp: error writing 'member/snap/db': No space left on device");
  await world.run.follow((await world.run.route("restore")).plan).fail();
  expect((await world.run.route("revert")).refused).toContain("only a restore brings it back");
  await world.run.finish();
  expect(world.versions()).toEqual(allOn(OLD));
});

test("a node that reboots during a restore stays stopped until its turn", async () => {
  const world = await upgraded();
  world.when(isJob("restore-node", "w1"), () => world.faults.reboot("w1"));
  await world.run.rollBack("restore");
  expect([world.versions(), world.states().filter(ranTwice)]).toEqual([allOn(OLD), []]);
});

test("a restore checks every member before it stops one", async () => {
  const world = await upgraded();
  const { plan } = await world.run.route("restore");
  world.faults.replaceCa("cp1");
  await world.run.follow(plan).fail();
  expect([world.jobs("stop-node"), world.versions()]).toEqual([[], allOn(NEW)]);
});

test("a node that does not answer refuses both routes, until it is confirmed off", async () => {
  const world = await upgraded({ nodes: nodesOf(1, 3) });
  world.faults.powerOff("w3");
  await world.clock.sleep(MINUTE);
  const refusal = { unreachable: ["w3"], refused: expect.stringContaining("No answer from w3") };
  expect(await world.run.routes()).toMatchObject([refusal, refusal]);
  // Long enough for the restored cluster to notice that the node is gone.
  world.when(isJob("start-node", "w1"), () => world.clock.sleep(MINUTE), "before");
  await world.run.rollBack("restore", ["w3"]);
  expect(world.versions()).toEqual({ kubelets: [OLD, undefined], apiServers: [OLD] });
});

const inPod = { workloads: [{ ...DB, name: "upkeel" }], whereabouts: { podName: "upkeel-0" } };

test.each([
  ["restore", "A CA or an encryption key on cp1", {}, ({ faults }) => faults.replaceCa("cp1")],
  ["restore", "w3 has no backup from before", {}, ({ faults }) => faults.join({ name: "w3" })],
  ["restore", "etcd's members changed", { nodes: nodesOf(3, 1) }, ({ faults }) => faults.leave("cp3")],
  ["restore", "runs in this cluster", inPod, () => {}],
  ["restore", "The run run-2 has changed", {}, ({ upgrade }) => upgrade("v1.30.10")],
  ["revert", "The run run-2 has changed", {}, ({ upgrade }) => upgrade("v1.30.10")],
  ["restore", "There is no backup on w1", {}, ({ sim }) => sim.machine("w1").directories.clear()],
])("%s is refused: %s", async (route, words, spec, change) => {
  const world = await upgraded({ nodes: nodesOf(1, 1), workloads: [], ...spec });
  await change(world);
  expect((await world.run.route(route)).refused).toContain(words);
});

test("without a quorum, the loss is called unknown, and too few members refuse a restore", async () => {
  const world = await upgraded({ nodes: nodesOf(3, 1), workloads: [] });
  for (const name of ["cp2", "cp3"]) world.faults.powerOff(name);
  const { loses, refused } = await world.run.route("restore", ["cp2", "cp3"]);
  expect(loses[0]).toContain("is unknown");
  expect(refused).toContain("Too few control-plane nodes");
});

test("revert is refused when the API is down and no control-plane node would change", async () => {
  const world = rig();
  world.faults.breakKubelet("w1", NEW);
  const run = await world.begin();
  await run.fail();
  world.faults.breakApiServer(NEW);
  expect((await run.route("revert")).refused).toContain("would not bring it back");
});

test("a cluster that no run has backed up cannot be recovered", async () => {
  await expect(rig().cluster.recover()).rejects.toMatchObject({ code: "no-backup" });
});
