import { expect, test } from "vitest";
import { MINUTE } from "../../src/runtime/clock.ts";
import { UpkeelError } from "../../src/runtime/errors.ts";
import { allOn, isCordon, isJob, NEW, nodesOf, OLD, rig } from "../simulation/rig.ts";

const namesOf = (jobs) => jobs.map(({ name }) => name);
const repeated = (jobs) => namesOf(jobs).filter((name, index, all) => all.indexOf(name) !== index);

test.each([
  ["2", 2],
  ["20%", 1],
  ["50%", 3],
])("maxUnavailable %s of five workers takes out %i at most, and the canary alone", async (limit, most) => {
  const world = rig({ nodes: nodesOf(1, 5), config: `maxUnavailable: ${limit}` });
  await world.upgrade();
  expect(world.mostOut()).toBe(most);
  const withCanary = world.states().filter(({ nodes }) => nodes[1].cordoned);
  expect(new Set(withCanary.map(({ nodes }) => nodes.filter(({ cordoned }) => cordoned).length))).toEqual(new Set([1]));
  expect(world.states().every(({ budgets: [web] }) => web.healthy >= web.needed)).toBe(true);
});

test("a worker that someone else takes out uses up the limit until it is back", async () => {
  const { when, faults, clock, upgrade, mostOut } = rig({ nodes: nodesOf(1, 3) });
  when(isJob("kubeadm", "cp1"), () => {
    faults.join({ name: "spare", cordoned: true });
    clock.sleep(3 * MINUTE).then(() => faults.uncordon("spare"));
  });
  await upgrade();
  expect(mostOut()).toBe(1);
});

test("a run that never gets room fails, and names who is out", async () => {
  const { when, faults, begin, jobs } = rig();
  when(isJob("kubeadm", "cp1"), () => faults.join({ name: "spare", cordoned: true }));
  expect((await (await begin()).fail()).message).toContain("room within maxUnavailable: out of service: spare");
  expect(jobs("swap")).toEqual([]);
});

test("staging alone changes nothing that runs", async () => {
  const { begin, states, jobs } = rig();
  expect(await (await begin()).carryOut({ stagingOnly: true })).toEqual({ result: "finished" });
  expect(jobs("stage-binaries")).toHaveLength(3);
  expect(new Set(states().map(({ nodes }) => JSON.stringify(nodes))).size).toBe(1);
});

test.each([
  ["kubeadm upgrade apply", isJob("kubeadm", "cp1"), OLD],
  ["a drain", isCordon("w1"), OLD],
  ["a swap", isJob("swap", "w1"), NEW],
])("a stop during %s ends at a safe point, and resuming repeats nothing", async (_, moment, canary) => {
  const world = rig();
  const stop = new AbortController();
  world.when(moment, () => stop.abort());
  const run = await world.begin();
  expect(await run.carryOut({ stop: stop.signal })).toEqual({ result: "stopped" });
  expect(world.sim.state().nodes).toMatchObject([
    { apiServer: NEW, kubelet: OLD, cordoned: false },
    { kubelet: canary, ready: true, cordoned: false },
    { kubelet: OLD, cordoned: false },
  ]);
  await run.finish("resume");
  expect(world.versions()).toEqual(allOn(NEW));
  expect(repeated(world.jobs())).toEqual([]);
  expect(world.jobs("snapshot")).toHaveLength(2);
});

test("a retry repeats only the job that failed", async () => {
  const { faults, begin, jobs, versions } = rig();
  faults.failJob("w2", "swap", "install: error writing '/usr/bin/kubelet.upkeel': No space left on device");
  const run = await begin();
  expect(await run.fail()).toMatchObject({ target: "w2", cause: { kind: "disk-full" } });
  await run.finish("retry");
  expect(repeated(jobs())).toEqual([`0-kubelets-${NEW}_w2_swap`]);
  expect(versions()).toEqual(allOn(NEW));
});

test("when one lane fails, the node beside it is finished and no other is begun", async () => {
  const { when, clock, faults, begin, sim, cordoned } = rig({
    nodes: nodesOf(1, 4),
    config: "maxUnavailable: 2",
    workloads: [],
  });
  when(isJob("swap", "w2"), () => clock.sleep(3000), "before");
  faults.failJob("w2", "swap", "it broke");
  await (await begin()).fail();
  expect(cordoned()).toEqual(["w2"]);
  expect(sim.state().nodes.map(({ kubelet }) => kubelet)).toEqual([OLD, NEW, OLD, NEW, OLD]);
});

test("a takeover joins the kubeadm that is running", async () => {
  const { when, begin, jobs, versions } = rig();
  const abort = new AbortController();
  when(isJob("kubeadm", "cp1"), () => abort.abort(new Error("killed")));
  const run = await begin();
  await expect(run.carryOut({ abort: abort.signal })).rejects.toThrow("killed");
  await run.finish();
  expect(repeated(jobs())).toEqual([]);
  expect(versions()).toEqual(allOn(NEW));
});

test("a replica that lost its lease changes nothing more", async () => {
  const { when, begin, effects } = rig();
  let before = 0;
  when(isCordon("w1"), () => {
    before = effects().length;
  });
  async function check() {
    if (before) throw new UpkeelError("lease-lost", "The lease is lost.");
  }
  const journal = { record: async () => {}, confirmLease: check };
  await expect((await begin()).carryOut({ journal })).rejects.toMatchObject({ code: "lease-lost" });
  expect(effects()).toHaveLength(before);
});
