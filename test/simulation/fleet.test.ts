import { expect, test } from "vitest";
import { z } from "zod";
import { digestOf } from "../../src/demo/fleet/releases.ts";
import { virtualClock } from "../../src/demo/fleet/virtual-clock.ts";
import { MINUTE } from "../../src/runtime/clock.ts";
import { DB, isJob, NEW, nodesOf, rig } from "./rig.ts";

/** The simulator driven by hand, to show that it refuses what upkeel must never ask. */
function byHand(spec?) {
  const world = rig(spec);
  const access = world.sim.access();
  const host = access.host({ host: "192.0.2.11" });
  const api = access.api(() => [{ host: "192.0.2.11" }]);
  const start = (name, kind, params, epoch = 1) =>
    host.start({ run: "r", name }, { kind, params }, { attempt: 1, epoch });
  const status = (name, waitMs = 10 * MINUTE) => host.status({ run: "r", name }, waitMs);
  const run = (name, ...job) => start(name, ...job).then(() => status(name));
  const stage = (version, sum = digestOf(version, "amd64", "kubeadm")) =>
    run("stage", "stage-binaries", { directory: "/staged", version, names: ["kubeadm"], sums: [sum] });
  const apply = (version) =>
    run("apply", "kubeadm", { command: "apply", version, binaries: "/staged", patches: "", words: [] });
  return { ...world, host, api, start, status, stage, apply };
}

test("the virtual clock wakes sleepers in order, and stands still during real work", async () => {
  const clock = virtualClock({ start: 0 });
  const woken = [];
  const sleep = (name, ms, signal?) => clock.sleep(ms, signal).then(() => woken.push(`${name} ${clock.now()}`));
  const abort = new AbortController();
  const all = Promise.allSettled([sleep("b", 20), sleep("a", 10), sleep("c", 20), sleep("never", 5, abort.signal)]);
  abort.abort();
  await clock.during(new Promise((resolve) => setTimeout(resolve, 5)));
  expect(clock.now()).toBe(0);
  await all;
  expect(woken).toEqual(["a 10", "b 20", "c 20"]);
});

test("the same run has the same history", async () => {
  const [first, second] = [rig(), rig()];
  await Promise.all([first.upgrade(), second.upgrade()]);
  expect(first.sim.history()).toEqual(second.sim.history());
});

test("an unknown job, query or path is an error", async () => {
  const { host, api, start } = byHand();
  await expect(start("a", "dance", {})).rejects.toThrow('no job "dance"');
  await expect(host.read({ kind: "mood", params: {}, schema: z.unknown() })).rejects.toThrow('no query "mood"');
  await expect(api.request({ method: "DELETE", path: "/api/v1/nodes/w1" })).rejects.toThrow("no DELETE");
});

test("a node runs one job at a time, refuses an earlier epoch, and loses its job in a reboot", async () => {
  const { start, status, faults, clock } = byHand();
  const job = ["save-images", { directory: "/images" }];
  expect([await start("a", ...job, 2), await start("b", ...job, 2)]).toEqual(["started", "busy"]);
  await expect(start("b", ...job, 1)).rejects.toMatchObject({ code: "fenced" });
  faults.reboot("cp1");
  await expect(status("a")).rejects.toMatchObject({ details: { transient: true } });
  await clock.sleep(MINUTE);
  expect([await status("a"), await status("b")]).toMatchObject([{ state: "lost" }, { state: "absent" }]);
});

test.each([
  ["an unstaged binary", {}, undefined, NEW, "No such file"],
  ["a skipped minor", {}, "v1.31.2", "v1.31.2", "too high"],
  ["another minor's kubeadm", {}, "v1.29.9", NEW, "can only be used"],
  ["kubelets that are too old", { nodes: nodesOf(1, 1, { w1: { kubelet: "v1.26.1" } }) }, NEW, NEW, "too old"],
])("kubeadm refuses %s", async (_, spec, staged, version, words) => {
  const { stage, apply } = byHand(spec);
  if (staged) await stage(staged);
  expect(await apply(version)).toMatchObject({ code: 1, output: expect.stringContaining(words) });
});

test("a wrong checksum fails staging", async () => {
  expect(await byHand().stage(NEW, "0".repeat(64))).toMatchObject({ code: 1 });
});

test("a lone control plane's API is away while kubeadm restarts it", async () => {
  const { stage, apply, states } = byHand();
  await stage(NEW);
  expect(await apply(NEW)).toMatchObject({ code: 0 });
  expect(states().map(({ nodes }) => nodes[0].apiServer)).toContain(undefined);
});

test("an eviction needs the pod's own UID and room in its budget", async () => {
  const { api, sim } = byHand({ workloads: [{ ...DB, minAvailable: 1 }] });
  async function evict(name, uid = sim.store().tables.pods.get(`default/${name}`).uid) {
    const body = { kind: "Eviction", deleteOptions: { preconditions: { uid } } };
    return (await api.request({ method: "POST", path: `/api/v1/namespaces/default/pods/${name}/eviction`, body }))
      .status;
  }
  expect([await evict("db-0", "another"), await evict("db-0"), await evict("db-1")]).toEqual([409, 201, 429]);
});

test("a restore that leaves newer pods running does run a StatefulSet's pod twice", async () => {
  const { upgrade, sim, when, states } = rig({ workloads: [DB] });
  const run = await upgrade();
  const running = ["w1", "w2"].map((name) => [name, new Map(sim.machine(name).containers)]);
  when(isJob("start-node"), () => {
    for (const [name, containers] of running) sim.machine(name).containers = containers;
  });
  await run.rollBack("restore");
  const copies = ({ nodes }, pod) => nodes.flatMap(({ pods }) => pods).filter((name) => name === pod).length;
  expect(Math.max(...states().map((state) => copies(state, "default/db-0")))).toBe(2);
});
