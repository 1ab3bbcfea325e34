import { describe, expect, test } from "vitest";
import { stepsOf } from "../../src/planning/plan.ts";
import { HOUR, MINUTE } from "../../src/runtime/clock.ts";
import { allOn, isCordon, isEviction, isJob, NEW, nodesOf, OLD, PATCH, rig, WEB } from "../simulation/rig.ts";

const labelled = (key, values) =>
  Object.fromEntries(Object.entries(values).map(([name, value]) => [name, { labels: { [key]: value } }]));

const workersOut = ({ states }) =>
  states().map(({ nodes }) => nodes.filter((one) => !one.controlPlane && one.cordoned).map(({ name }) => name));

const swapped = ({ jobs }) => jobs("swap").map(({ node }) => node);

const shunned = ({ sim }) =>
  [...sim.store().tables.minions.values()].flatMap((one) => (one.shunned?.length ? one.name : []));

const FREE = { ...WEB, minAvailable: undefined };

describe("pools", () => {
  const nodes = nodesOf(1, 7, labelled("pool", { w1: "gpu", w2: "gpu", w6: "spot", w7: "spot" }));
  const POOLS =
    "pools: [{ name: spot, labels: { pool: spot } }, { name: rest, maxUnavailable: 100% }, { name: gpu, labels: { pool: gpu }, maxUnavailable: 1 }]";

  test("go in their order, each within its own limit", async () => {
    const given = rig({ nodes, workloads: [FREE], config: `maxUnavailable: 2, ${POOLS}` });
    await given.upgrade();
    expect(swapped(given)).toEqual(["w6", "w7", "w3", "w4", "w5", "w1", "w2", "cp1"]);
    expect(workersOut(given)).toContainEqual(["w3", "w4", "w5"]);
    expect(workersOut(given).filter((out) => out.includes("w1") && out.length > 1)).toEqual([]);
  });

  test("are approved anew when they change", async () => {
    const { begin, open } = rig({ nodes });
    const run = await begin();
    expect((await run.review("start", open(POOLS))).approveAgain).toContain("have changed");
    expect(run.history[0].plan.stages.map(({ title }) => title)).toContain(`Pool gpu to ${NEW}`);
  });
});

test("a node with the skip label is left out, unless its value is false", async () => {
  const given = rig({
    nodes: nodesOf(1, 3, labelled("example.com/hold", { w1: "", w2: "false" })),
    config: "skipLabel: example.com/hold",
  });
  expect((await given.findings())["node-left-out"].summary).toContain("w1 (skipped)");
  await given.upgrade();
  expect(swapped(given)).toEqual(["w2", "w3", "cp1"]);
});

test("drain: minor-only evicts nothing for a patch or its revert, and drains for a minor", async () => {
  const given = rig({ config: "drain: minor-only" });
  const moves = () => given.effects().filter(({ effect }) => isEviction(effect) || isCordon("w1")(effect));
  await (await given.upgrade(PATCH)).rollBack("revert");
  expect([given.versions(), moves()]).toEqual([allOn(OLD), []]);
  await given.upgrade(NEW);
  expect(moves()).not.toEqual([]);
});

describe("the canary", () => {
  test("soaks before another node is touched, and the time counts on while the run is stopped", async () => {
    const given = rig({ config: "canary: { soak: 2h }" });
    const [run, stopping] = [await given.begin(), new AbortController()];
    given.when(isJob("swap", "w1"), () => void given.clock.sleep(10 * MINUTE).then(() => stopping.abort()));
    expect(await run.carryOut({ stop: stopping.signal })).toEqual({ result: "stopped" });
    expect([swapped(given), shunned(given)]).toEqual([["w1"], []]);
    await given.clock.sleep(HOUR);
    await run.finish("resume");
    const [first, second] = given.effects().filter(({ effect }) => effect.kind === "swap");
    expect(second.at - first.at).toBeGreaterThan(2 * HOUR);
    expect(second.at - first.at).toBeLessThan(2 * HOUR + 5 * MINUTE);
  });

  test("fails the run if it goes down while it soaks", async () => {
    const given = rig({ config: "canary: { soak: 30m }" });
    given.when(isJob("swap", "w1"), () => void given.clock.sleep(10 * MINUTE).then(() => given.faults.powerOff("w1")));
    expect((await (await given.begin()).fail()).message).toContain("The canary w1 is unwell");
    expect(swapped(given)).toEqual(["w1"]);
  });

  test("waits for a person, however often the run is taken up", async () => {
    const given = rig({ config: "canary: { confirm: true }" });
    const run = await given.begin();
    const { asks } = await run.carryOut();
    expect(asks.question).toContain("canary w1");
    await run.review("resume");
    expect([(await run.carryOut()).asks, swapped(given)]).toEqual([asks, ["w1"]]);
    expect(await run.carryOut({ granted: [asks.stepId] })).toEqual({ result: "finished" });
  });
});

test("a node whose steps will not fit is not begun", async () => {
  const given = rig();
  const run = await given.begin();
  const asked = [];
  const fits = (steps) => !(steps[0].kind === "drain" && steps[0].target === "w2" && asked.push(steps));
  expect(await run.carryOut({ fits })).toEqual({ result: "stopped", noTime: true });
  expect(asked[0].map(({ kind }) => kind)).toEqual(["drain", "swap", "gate-node", "uncordon", "gate-workloads"]);
  expect([swapped(given), given.cordoned()]).toEqual([["w1"], []]);
});

describe("nodes that go out together", () => {
  test("are in one zone", async () => {
    const zones = { w1: "a", w2: "a", w3: "b", w4: "a", w5: "b", w6: "a" };
    const given = rig({
      nodes: nodesOf(1, 6, labelled("topology.kubernetes.io/zone", zones)),
      workloads: [FREE],
      config: "maxUnavailable: 4",
    });
    await given.upgrade();
    expect(workersOut(given).filter((out) => new Set(out.map((name) => zones[name])).size > 1)).toEqual([]);
    expect(given.mostOut()).toBe(3);
  });

  test("do not queue for one budget, and no eviction is asked for while its budget is shut", async () => {
    const given = rig({
      nodes: nodesOf(1, 6),
      workloads: [{ ...WEB, replicas: 6, minAvailable: 5 }],
      config: "maxUnavailable: 5",
    });
    const { history } = await given.upgrade();
    const [{ plan, progress }] = history;
    const drains = stepsOf(plan).flatMap((step) => (step.kind === "drain" ? progress.get(step.id) : []));
    drains.sort((a, b) => a.startedAt - b.startedAt);
    expect(drains.filter((one, index) => index > 0 && one.startedAt < drains[index - 1].finishedAt)).toEqual([]);
    const refused = given.effects().filter(({ effect, outcome }) => isEviction(effect) && outcome === "429");
    expect(refused.length).toBe(new Set(refused.map(({ effect }) => effect.path)).size);
  });
});

describe("steering", () => {
  const crowd = { nodes: nodesOf(1, 8), workloads: [{ ...FREE, replicas: 16 }] };

  test("moves each pod once, but for the canary's, over three minors", async () => {
    const given = rig(crowd);
    await given.upgrade("1.32");
    const evicted = given.effects().filter(({ effect }) => isEviction(effect) && effect.path.includes("/web-"));
    expect([evicted.length, shunned(given)]).toEqual([16 + 2, []]);
  });

  test("ends when the run fails, and leaves others' taints alone", async () => {
    const given = rig(crowd);
    given.sim.store().tables.minions.get("w8").shunned = ["example.com/spot"];
    given.faults.breakKubelet("w2", NEW);
    const during = [];
    given.when(isJob("swap", "w2"), () => void during.push(...shunned(given)));
    await (await given.begin()).fail();
    expect([during.includes("w7"), shunned(given)]).toEqual([true, ["w8"]]);
    expect(given.sim.store().tables.minions.get("w8").shunned).toEqual(["example.com/spot"]);
  });

  test("ends when a run whose replica died is abandoned", async () => {
    const given = rig(crowd);
    const [run, dying] = [await given.begin(), new AbortController()];
    given.when(isJob("swap", "w2"), () => dying.abort(new Error("killed")));
    await expect(run.carryOut({ abort: dying.signal })).rejects.toThrow("killed");
    expect(shunned(given)).toContain("w7");
    await run.follow(given.cluster.release(run.history)).finish();
    expect(shunned(given)).toEqual([]);
  });
});
