import { expect, test } from "vitest";
import { isFlapping } from "../../src/steps/workloads.ts";
import { isJob, rig } from "../simulation/rig.ts";

const SHOP = { kind: "Deployment", name: "shop", replicas: 2 };

/** The shop's pods start crashing as the control plane is upgraded. */
function breakingShop(then = () => {}) {
  const world = rig({ workloads: [SHOP] });
  world.when(isJob("kubeadm"), () => {
    const { pods } = world.sim.store().tables;
    for (const [key, { name }] of pods) if (name.startsWith("shop")) pods.delete(key);
    world.faults.addWorkload({ ...SHOP, crashing: true });
    then();
  });
  return world;
}

test("a workload that the run breaks fails it, and its pods are the evidence", async () => {
  const failure = await (await breakingShop().begin()).fail();
  expect(failure.message).toContain("default/shop has 0 of 2 ready");
  expect(failure.evidence.join("\n")).toMatch(/default\/shop-\S+ \(.*\) on w\d/);
});

test("a pause does not excuse what the run had broken before it", async () => {
  const pause = new AbortController();
  const run = await breakingShop(() => pause.abort()).begin();
  expect(await run.carryOut({ stop: pause.signal })).toEqual({ result: "stopped" });
  await run.review("resume");
  expect((await run.fail()).message).toContain("default/shop has 0 of 2 ready");
});

test("a kubelet that died is reported as the node has it, not as its stale status does", async () => {
  const { faults, begin } = rig();
  faults.breakKubelet("w1", "v1.30.9");
  const { state } = await (await begin()).fail();
  expect(state).toContain("w1 has the v1.30.9 kubelet, which is not running.");
  expect(state).toContain("2 nodes on v1.29.4");
});

test.each([
  ["two restarts during the swap", { restarts: 7, restartedAt: 590_000 }, false],
  ["a third, while it happens to be running", { restarts: 8, restartedAt: 590_000 }, true],
  ["a third, long since got over", { restarts: 8, restartedAt: 400_000 }, false],
  ["one restart, and now backing off", { restarts: 6, trouble: "CrashLoopBackOff: back-off 10s" }, true],
])("a pod with five old restarts and %s counts as flapping, or not", (_, status, flapping) => {
  const baseline = { restarts: [["DaemonSet default/agent", 5]] };
  const context = { plan: { cluster: { name: "prod" } }, outputOf: () => baseline, clock: { now: () => 600_000 } };
  const pod = { namespace: "default", name: "agent-1", owner: { kind: "DaemonSet", name: "agent" }, ...status };
  expect(isFlapping(context, pod)).toBe(flapping);
});
