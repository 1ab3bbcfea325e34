import { expect, test } from "vitest";
import { simulateCluster } from "../../src/demo/fleet/fleet.ts";
import { planHash } from "../../src/planning/plan.ts";
import { MINUTE } from "../../src/runtime/clock.ts";
import { allOn, isCordon, isJob, NEW, nodesOf, OLD, rig, WEB } from "../simulation/rig.ts";

const CACHE = { kind: "Deployment", name: "cache", emptyDir: true };

test.each([
  ["a new blocker", ({ faults }) => faults.addWorkload({ ...WEB, minAvailable: 3 }), "There is a new blocker"],
  ["a new loss", ({ faults }) => faults.addWorkload(CACHE), "also lose emptyDir of Deployment default/cache"],
  ["a new control plane", ({ faults }) => faults.join({ name: "cp2", controlPlane: true }), "now cp1, cp2"],
  ["a worker that is down", ({ faults }) => faults.powerOff("w3"), "also lose the upgrade of w3"],
])("%s needs approval again", async (_, change, why) => {
  const world = rig({ nodes: nodesOf(1, 3) });
  const run = await world.begin();
  change(world);
  await world.clock.sleep(MINUTE);
  expect((await run.review("start")).approveAgain).toContain(why);
});

test("a changed limit needs approval again", async () => {
  const { begin, open } = rig();
  const run = await begin();
  expect((await run.review("start", open("maxUnavailable: 2"))).approveAgain).toContain("limits");
});

test("a loss that stopped a drain is asked for on retry, and once approved the run finishes", async () => {
  const { begin, faults, versions } = rig();
  const run = await begin();
  faults.addWorkload(CACHE);
  await run.fail();
  expect((await run.review("retry")).approveAgain).toContain("default/cache");
  await run.finish("retry");
  expect(versions()).toEqual(allOn(NEW));
});

test("workers that came and went after staging change the plan and not its approval", async () => {
  const { begin, faults, versions } = rig();
  const run = await begin();
  const approved = planHash(run.history[0].plan);
  await run.carryOut({ stagingOnly: true });
  for (const name of ["w3", "w4", "w5", "w6", "w7"]) faults.join({ name });
  faults.leave("w1");
  await run.finish("start");
  expect(planHash(run.history[0].plan)).toBe(approved);
  expect(versions()).toEqual(allOn(NEW));
});

test("a worker that joins during a pause is staged, backed up and upgraded", async () => {
  const { begin, faults, when, versions } = rig();
  const stop = new AbortController();
  when(isJob("swap", "w1"), () => stop.abort());
  const run = await begin();
  await run.carryOut({ stop: stop.signal });
  faults.join({ name: "w3", kubelet: OLD });
  await run.finish("resume");
  expect(versions()).toEqual(allOn(NEW));
});

test.each([
  ["before its turn", isJob("swap", "w1")],
  ["during its drain", isCordon("w2")],
  ["during its swap", isJob("swap", "w2")],
])("a worker that leaves %s is only noted", async (_, moment) => {
  const { when, faults, upgrade, versions } = rig({ nodes: nodesOf(1, 3) });
  when(moment, () => faults.leave("w2"));
  expect((await upgrade()).notes()).toContain("w2 left the cluster.");
  expect(versions()).toEqual(allOn(NEW));
});

test("a worker that joins on the old version in mid-run is named at the end", async () => {
  const { when, faults, upgrade } = rig();
  when(isJob("swap", "w1"), () => faults.join({ name: "w3", kubelet: OLD }));
  expect((await upgrade()).notes().join()).toContain("still behind: w3 (v1.29.4)");
});

test("a config that now points at another cluster is refused", async () => {
  const { begin, open, clock } = rig();
  const other = simulateCluster({ id: "another", version: OLD, nodes: nodesOf(1, 2) }, clock);
  await expect((await begin()).review("start", open("", {}, other))).rejects.toMatchObject({ code: "another-cluster" });
});
