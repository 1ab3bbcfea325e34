import { expect, test } from "vitest";
import { DB, nodesOf, rig, WEB } from "../simulation/rig.ts";

const debug = [{ name: "debug", node: "w1" }];
const cache = { kind: "Deployment", name: "cache", replicas: 3, emptyDir: true };
const bot = { kind: "StatefulSet", name: "upkeel" };
const inPod = (databaseHost) => ({ podName: "upkeel-0", databaseHost });

test("a healthy cluster with three control planes has no findings", async () => {
  expect(await rig({ nodes: nodesOf(3, 2) }).findings()).toEqual({});
});

test.each([
  ["pdb-blocks-drain", "blocker", "default/web (3 of 3", { workloads: [{ ...WEB, minAvailable: 3 }] }],
  ["bare-pods", "blocker", "default/debug", { pods: debug }],
  ["bare-pods", "warning", "default/debug", { pods: debug, config: "deleteBarePods: true" }],
  ["drain-refused-local-storage", "warning", "3 pods: default/cache", { workloads: [cache] }],
  ["api-gap", "warning", "2 control-plane nodes", { nodes: nodesOf(2, 1) }],
  ["disk-full", "blocker", "w2 (100 MB free", { nodes: nodesOf(1, 2, { w2: { freeKb: 102_400 } }) }],
  ["patches-missing", "blocker", "/etc/patches is not on cp1", { config: "patches: /etc/patches" }],
  ["control-plane-skipped", "blocker", "cp2", { nodes: nodesOf(3, 1), config: "nodes: { cp2: { skip: true } }" }],
  ["wrong-machine", "blocker", "w1", { config: "nodes: { w1: { address: 192.0.2.13 } }" }],
  ["node-unreachable", "blocker", "w1", { config: "nodes: { w1: { address: 192.0.2.99 } }" }],
  ["upkeel-cannot-return", "blocker", "default/upkeel-0", { workloads: [bot], whereabouts: inPod() }],
  ["upkeel-in-cluster", "note", "upkeel-0", { workloads: [{ ...bot, persistent: true }], whereabouts: inPod() }],
  ["upkeel-in-cluster", "note", "(default/upkeel-0)", { workloads: [bot], whereabouts: inPod("db.example.com") }],
  ["upkeel-in-cluster", "note", "default/db-0", { workloads: [bot, DB], whereabouts: inPod("db.default.svc") }],
  [
    "upkeel-cannot-return",
    "blocker",
    "default/db-0",
    { workloads: [bot, { ...DB, persistent: false }], whereabouts: inPod("db") },
  ],
  [
    "upkeel-cannot-return",
    "blocker",
    "default/debug",
    { pods: debug, config: "deleteBarePods: true", whereabouts: { podName: "debug", databaseHost: "example.com" } },
  ],
])("%s is a %s that names %s", async (id, severity, words, spec) => {
  const { findings, effects } = rig(spec);
  expect((await findings())[id]).toMatchObject({ severity, summary: expect.stringContaining(words) });
  expect(effects()).toEqual([]);
});

test.each([
  ["on a node that is left out", { pods: debug, config: "nodes: { w1: { skip: true } }" }, ["node-left-out"]],
  ["on a single node", { nodes: nodesOf(1, 0), workloads: [cache, { ...WEB, minAvailable: 3 }] }, ["single-node"]],
  ["for a bot in another cluster", { workloads: [{ ...DB, persistent: false }], whereabouts: inPod("db.default") }, []],
])("nothing is said to be at risk %s", async (_, spec, others) => {
  expect(Object.keys(await rig(spec).findings()).toSorted()).toEqual(["api-gap", ...others]);
});

test("a budget that is closed only while its pods start is a warning", async () => {
  const { faults, findings } = rig({ workloads: [] });
  faults.addWorkload(WEB);
  const summary = expect.stringContaining("default/web (0 of 3");
  expect((await findings())["pdb-closed-now"]).toMatchObject({ severity: "warning", summary });
});

test("an approval accepts emptyDir data, and a bare pod only where the config allows it", async () => {
  const losses = async (config) => (await rig({ workloads: [cache], pods: debug, config }).inspect()).plan.losses;
  expect(await losses("")).toEqual(["emptyDir of Deployment default/cache"]);
  expect(await losses("deleteBarePods: true")).toEqual(["emptyDir of Deployment default/cache", "Pod default/debug"]);
});
