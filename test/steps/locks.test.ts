import { expect, test } from "vitest";
import { MINUTE } from "../../src/runtime/clock.ts";
import { allOn, isJob, NEW, rig } from "../simulation/rig.ts";

const LOCK = "weave.works/kured-node-lock";
const KURED = { kind: "DaemonSet", namespace: "kube-system", name: "kured", image: "ghcr.io/kubereboot/kured:1.16.0" };

test("a run from a second database is refused, fences nobody out, and releases nothing", async () => {
  const { begin, findings, sim, cluster, versions } = rig();
  const [first, second] = [await begin(), await begin()];
  await first.carryOut({ stagingOnly: true });
  expect((await findings())["cluster-locked"]).toMatchObject({ severity: "blocker" });
  const { failure } = await second.carryOut({ epoch: 500 });
  expect(failure.message).toBe(`The cluster is held by the upkeel run ${first.key}.`);
  await second.follow(cluster.release(second.history)).carryOut({ epoch: 501 });
  expect(sim.state().lock).toBe(first.key);
  await first.finish("start");
  expect([sim.state().lock, versions()]).toEqual([undefined, allOn(NEW)]);
});

test("of two runs that start in the same instant, one gets the cluster", async () => {
  const { begin, jobs } = rig();
  const runs = [await begin(), await begin()];
  const outcomes = await Promise.all(runs.map((run) => run.carryOut({ stagingOnly: true })));
  expect(outcomes.map(({ result }) => result).toSorted()).toEqual(["failed", "finished"]);
  expect(new Set(jobs().map(({ run }) => run)).size).toBe(1);
});

test("a replica with an earlier epoch starts nothing", async () => {
  const { begin, jobs } = rig();
  const run = await begin();
  await run.carryOut({ stagingOnly: true, epoch: 9 });
  const before = jobs().length;
  expect((await run.carryOut({ epoch: 8 })).failure.message).toContain("claimed by a later run or replica");
  expect(jobs()).toHaveLength(before);
});

test("abandoning lists what is left, and the next run adopts the cordon", async () => {
  const { faults, begin, cluster, upgrade, cordoned, sim, versions } = rig();
  faults.failJob("w2", "swap", "it broke");
  const run = await begin();
  await run.fail();
  await run.follow(cluster.release(run.history)).finish();
  expect(run.notes().join()).toContain("cordoned, for the next run to adopt: w2");
  expect([sim.state().lock, cordoned()]).toEqual([undefined, ["w2"]]);
  await upgrade();
  expect([cordoned(), versions()]).toEqual([[], allOn(NEW)]);
});

test("abandoning after the control plane alone has moved says so", async () => {
  const { when, begin, cluster } = rig();
  const [run, stopping] = [await begin(), new AbortController()];
  when(isJob("kubeadm", "cp1"), () => stopping.abort());
  await run.carryOut({ stop: stopping.signal });
  await run.follow(cluster.release(run.history)).finish();
  expect(run.notes()).toEqual([`Left the API server on ${NEW}; on v1.29.4: cp1, w1, w2.`]);
});

test("kured's reboot is waited for, and it is then held off until the run ends", async () => {
  const { when, faults, clock, sim, upgrade } = rig({
    workloads: [{ ...KURED, annotations: { [LOCK]: '{"nodeID":"w2"}' } }],
  });
  const holder = () => sim.store().tables.workloads.get("kube-system/kured").annotations[LOCK];
  const rebootEnds = clock.now() + 2 * MINUTE;
  let seen = [];
  when(isJob("stage-images"), () => void clock.sleep(2 * MINUTE).then(() => faults.addWorkload(KURED)));
  when(isJob("kubeadm"), () => {
    seen = [clock.now() > rebootEnds, holder()];
  });
  await upgrade();
  expect(seen).toEqual([true, '{"nodeID":"upkeel"}']);
  expect(holder()).toBeUndefined();
});
