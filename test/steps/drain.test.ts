import { expect, test } from "vitest";
import { allOn, DB, isCordon, isEviction, isJob, NEW, nodesOf, OLD, rig, WEB } from "../simulation/rig.ts";

const CACHE = { kind: "Deployment", name: "cache", replicas: 2, emptyDir: true };

test("a drain keeps every budget, and leaves only DaemonSets' pods for the swap", async () => {
  const { when, sim, upgrade, states, effects } = rig({ workloads: [WEB, { ...DB, minAvailable: 1 }], pageSize: 2 });
  let left = [];
  when(isJob("swap", "w1"), () => {
    left = sim.state().nodes[1].pods;
  });
  await upgrade();
  expect(left).toEqual([expect.stringContaining("kube-proxy")]);
  expect(effects().map(({ outcome }) => outcome)).toContain("429");
  expect(states().flatMap(({ budgets }) => budgets.filter(({ healthy, needed }) => healthy < needed))).toEqual([]);
});

test("a drain that a budget holds gives up, names it and uncordons the node", async () => {
  const { when, faults, begin, cordoned, jobs } = rig({ config: "drainTimeout: 1m" });
  when(isJob("kubeadm", "cp1"), () => faults.addWorkload({ ...WEB, minAvailable: 3 }));
  const failure = await (await begin()).fail();
  expect(failure).toMatchObject({ target: "w1", cause: { kind: "pdb-blocks-drain" } });
  expect(failure.message).toContain("PodDisruptionBudget default/web (3 of 3 healthy, 3 needed)");
  expect([cordoned(), jobs("swap")]).toEqual([[], []]);
});

test.each([
  ["a bare pod", (faults) => faults.addPod({ name: "debug", node: "w1" }), "Pod default/debug"],
  ["emptyDir data", (faults) => faults.addWorkload(CACHE), "emptyDir of Deployment default/cache"],
])("%s that came after the approval is not evicted", async (_, add, loss) => {
  const { faults, begin, effects, cordoned } = rig();
  const run = await begin();
  add(faults);
  expect((await run.fail()).message).toContain(`would lose what was not approved: ${loss}`);
  expect(effects().filter(({ effect }) => isEviction(effect))).toEqual([]);
  expect(cordoned()).toEqual([]);
});

test("approved losses are evicted", async () => {
  const world = rig({ workloads: [CACHE], pods: [{ name: "debug", node: "w1" }], config: "deleteBarePods: true" });
  await world.upgrade();
  expect(world.sim.store().tables.pods.has("default/debug")).toBe(false);
  expect(world.versions()).toEqual(allOn(NEW));
});

test("a node that was cordoned before is upgraded and stays cordoned", async () => {
  const world = rig({ nodes: nodesOf(1, 3, { w2: { cordoned: true } }) });
  expect((await world.findings())["already-cordoned"].summary).toContain("w2");
  await world.upgrade();
  expect(world.states().every(({ nodes }) => nodes[2].cordoned)).toBe(true);
  expect([world.cordoned(), world.versions()]).toEqual([["w2"], allOn(NEW)]);
});

test("a cordon that someone puts on just ahead of upkeel's is theirs", async () => {
  const { when, faults, upgrade, cordoned, effects } = rig({ nodes: nodesOf(1, 3), config: "maxUnavailable: 2" });
  when(isCordon("w1"), () => faults.cordon("w1"), "before");
  await upgrade();
  expect(effects().map(({ outcome }) => outcome)).toContain("409");
  expect(cordoned()).toEqual(["w1"]);
});

test("autoscalers are held off the node in hand, and an operator's own hold stays", async () => {
  const hold = "cluster-autoscaler.kubernetes.io/scale-down-disabled";
  const { when, sim, upgrade } = rig({ nodes: nodesOf(1, 2, { w2: { annotations: { [hold]: "true" } } }) });
  const annotations = (name) => sim.store().tables.minions.get(name).annotations;
  let during = {};
  when(isJob("swap", "w1"), () => {
    during = annotations("w1");
  });
  await upgrade();
  expect(during).toMatchObject({ [hold]: "true", "karpenter.sh/do-not-disrupt": "true" });
  expect([annotations("w1"), annotations("w2")]).toEqual([{}, { [hold]: "true" }]);
});

test("a workload that was broken before fails no gate", async () => {
  const world = rig({ workloads: [{ kind: "DaemonSet", name: "agent", crashing: true }] });
  await world.upgrade();
  expect(world.versions()).toEqual(allOn(NEW));
});

test("a workload that does not come back stops the run after the canary", async () => {
  const { when, faults, begin, sim } = rig({ workloads: [DB] });
  when(isCordon("w1"), () => faults.addWorkload({ ...DB, crashing: true }));
  expect((await (await begin()).fail()).message).toContain("StatefulSet default/db has 1 of 2 ready");
  expect(sim.machine("w2").files.kubelet).toBe(OLD);
});
