import { expect, test } from "vitest";
import { virtualClock } from "../../src/demo/fleet/virtual-clock.ts";
import { runStep } from "../../src/engine/step.ts";
import { statefulOperators } from "../../src/kube/storage.ts";
import { HOUR, MINUTE } from "../../src/runtime/clock.ts";
import { createLog } from "../../src/runtime/log.ts";
import { sharedHandlers } from "../../src/steps/shared.ts";
import { apiOf, ceph, longhornVolume, postgres, replica } from "../checks/drains-objects.ts";

/** Runs the real steps on a cluster whose objects are a function of the minutes since the step began. */
function bench() {
  const [clock, stop, outputs, notes] = [virtualClock(), new AbortController(), new Map(), []];
  const plan = { cluster: { name: "prod" }, workers: ["w1", "w2"], controlPlanes: [] };
  /** As Rook writes it: once a minute. */
  const rook = (checks?) => ceph(checks, new Date(clock.now() - (clock.now() % MINUTE)).toISOString());
  async function run(kind, target, objectsAt) {
    const start = clock.now();
    const minutes = () => (clock.now() - start) / MINUTE;
    const api = { request: (asked) => apiOf([objectsAt(minutes(), rook)]).request(asked) };
    const record = async (_, { output, note }) => {
      if (output) outputs.set(`${kind} ${target}`, JSON.parse(JSON.stringify(output)));
      if (note) notes.push(note);
    };
    const result = await runStep(
      { id: kind, kind, target, params: {} },
      {
        ...{ plan, clock, record, handlers: sharedHandlers({ api }), log: createLog("silent") },
        ...{ stop: stop.signal, abort: new AbortController().signal, recordOf() {}, hasLeft: async () => false },
        outputOf: (...key) => outputs.get(key.join(" ")),
      },
    );
    return { ...result, minutes: minutes() };
  }
  return {
    stop,
    notes,
    baseline: (objectsAt) => run("baseline", "prod", objectsAt),
    gate: (objectsAt, node = "w1") => run("gate-storage", node, objectsAt),
  };
}

const copies = (count) => () => [
  longhornVolume("pvc-secret", count < 3 ? "degraded" : "healthy"),
  ["w1", "w2", "w3"].map((on, index) => replica("pvc-secret", on, index < count ? {} : { healthyAt: "" })),
];
const cephWith = (checks?) => (_, rook) => rook(checks);
const instances = (ready, options?) => () => postgres(3, ready, options);
const undersized = (pgs) =>
  cephWith({ PG_DEGRADED: `Degraded data redundancy: 12/900 objects degraded (1.333%), ${pgs} pgs degraded` });

test.each([
  ["Ceph to recover", cephWith(), undersized(33), "Ceph rook-ceph/main has PG_DEGRADED"],
  ["more degraded groups than before", undersized(1), undersized(33), "33 pgs degraded"],
  [
    "a new warning beside an old one",
    cephWith({ MON_DISK_LOW: "mon a is low on available space" }),
    cephWith({ MON_DOWN: "1/3 mons down, quorum a,b" }),
    "MON_DOWN",
  ],
  ["a volume to be rebuilt", copies(3), copies(2), "pvc-secret of shop/data is degraded (2 of 3 replicas)"],
  ["a degraded volume that lost another replica", copies(2), copies(1), "(1 of 3 replicas)"],
  ["an instance to be ready", instances(3), instances(2), "default/pg has 2 of 3 instances ready"],
  ["a switchover to end", instances(3), instances(3, { targetPrimary: "pg-2" }), "changing its primary"],
])("the gate waits for %s, and says so", async (_, before, meanwhile, note) => {
  const { baseline, gate, notes } = bench();
  await baseline(before);
  expect(await gate((minutes, rook) => (minutes < 3 ? meanwhile : before)(minutes, rook))).toEqual({
    state: "done",
    minutes: 3,
  });
  expect(notes[0]).toContain("Waiting for storage to be whole before w1 is drained");
  expect(notes[0]).toContain(note);
});

const silent = () => ceph({}, "2020-01-01T00:00:00Z");

test.each([
  ["a cluster without operators", () => [], () => [], 0],
  ["a volume that was degraded before", copies(2), copies(2), 0],
  ["an instance that was down before", instances(2), instances(2), 0],
  ["a database that was put to sleep", instances(3), instances(0, { annotations: { "cnpg.io/hibernation": "on" } }), 0],
  ["a Rook that had stopped reporting before", silent, silent, 0],
  ["a long-standing warning", undersized(4), undersized(4), 1],
  [
    "a crash report, which Ceph keeps for two weeks",
    cephWith(),
    cephWith({ RECENT_CRASH: "1 daemons have recently crashed" }),
    1,
  ],
])("the gate is not held by %s", async (_, before, now, minutes) => {
  const { baseline, gate } = bench();
  await baseline(before);
  expect(await gate(now)).toEqual({ state: "done", minutes });
});

test("a HEALTH_OK from before the last node went out does not count", async () => {
  const { baseline, gate } = bench();
  await baseline(cephWith());
  const lagging = (minutes, rook) => rook(minutes >= 1 && minutes < 4 ? { OSD_DOWN: "2 osds down" } : {});
  expect(await gate(lagging)).toEqual({ state: "done", minutes: 4 });
});

test("what mended during the run is excused no longer", async () => {
  const { baseline, gate } = bench();
  await baseline(copies(2));
  await gate(copies(3));
  expect(await gate((minutes) => copies(minutes < 2 ? 2 : 3)(), "w2")).toEqual({ state: "done", minutes: 2 });
});

test("the gate gives up after hours, naming what it waited for", async () => {
  const { gate } = bench();
  const { state, minutes, error } = await gate(instances(1));
  expect([state, minutes * MINUTE]).toEqual(["failed", 6 * HOUR]);
  expect(error.message).toContain("default/pg has 1 of 3 instances ready");
});

test("a stop ends the wait", async () => {
  const { gate, stop } = bench();
  const stopping = (minutes) => {
    if (minutes >= 1) stop.abort();
    return postgres(3, 1);
  };
  expect(await gate(stopping)).toMatchObject({ state: "stopped" });
});

test.each([
  ["none is installed", [], []],
  ["all have data", [ceph(), longhornVolume("pvc-a", "unknown"), postgres(1)], ["Rook", "Longhorn", "CloudNativePG"]],
  ["Ceph is outside the cluster", [ceph({}, undefined, { external: { enable: true } })], []],
])("the stateful operators where %s", async (_, objects, names) => {
  expect(await statefulOperators(apiOf(objects))).toEqual(names);
});
