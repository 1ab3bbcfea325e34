import { expect, test } from "vitest";
import { MINUTE } from "../../src/runtime/clock.ts";
import { UpkeelError } from "../../src/runtime/errors.ts";
import { allOn, isJob, NEW, nodesOf, OLD, PATCH, rig } from "../simulation/rig.ts";

const imageOf = (sim, name) => sim.store().tables.workloads.get(`kube-system/${name}`)?.image;
const OWN_DNS = {
  kind: "Deployment",
  namespace: "kube-system",
  name: "coredns",
  image: "registry.example.com/coredns:1.9.0",
  labels: { "app.kubernetes.io/managed-by": "Helm" },
};

test("three control planes keep a quorum and an API server throughout, with a snapshot on two", async () => {
  const mixed = { w1: { install: "apt" }, w2: { install: "dnf", arch: "arm64" } };
  const { upgrade, states, versions, sim, jobs } = rig({ nodes: nodesOf(3, 2, mixed) });
  const { key } = await upgrade();
  expect(versions()).toEqual(allOn(NEW));
  expect(Math.min(...states().map(({ nodes }) => nodes.filter(({ apiServer }) => apiServer).length))).toBe(2);
  expect(jobs("kubeadm").map(({ node }) => node)).toEqual(["cp1", "cp2", "cp3", "w1", "w2"]);
  const holds = (name) => sim.machine(name).directories.has(`/var/lib/upkeel/runs/${key}/snapshot-before`);
  expect(["cp1", "cp2", "cp3"].map(holds)).toEqual([true, true, false]);
  expect(imageOf(sim, "kube-proxy")).toContain(NEW);
});

test("a control-plane node is not touched while etcd cannot spare it", async () => {
  const { when, faults, begin, jobs } = rig({ nodes: nodesOf(3, 1) });
  when(isJob("snapshot"), () => faults.powerOff("cp3"));
  expect((await (await begin()).fail()).message).toContain("etcd at https://192.0.2.13:2379 is unhealthy");
  expect(jobs("kubeadm")).toEqual([]);
});

test("a single node is not drained", async () => {
  const { upgrade, states, versions } = rig({ nodes: nodesOf(1, 0) });
  await upgrade();
  expect(versions()).toEqual(allOn(NEW));
  expect(
    new Set(states().map(({ nodes: [node] }) => `${node.cordoned} ${node.pods.filter((pod) => pod.includes("web"))}`))
      .size,
  ).toBe(1);
});

test("nodes that are down or run Windows are named and left out", async () => {
  const { faults, clock, findings, upgrade, sim } = rig({ nodes: nodesOf(1, 4, { w4: { os: "windows" } }) });
  faults.powerOff("w3");
  await clock.sleep(10 * MINUTE);
  expect((await findings())["node-left-out"].summary).toContain("w3 (not Ready), w4 (windows)");
  expect((await findings("1.33"))["version-skew-refused"]).toMatchObject({ severity: "blocker" });
  await upgrade();
  expect(sim.state().nodes.map(({ kubelet }) => kubelet)).toEqual([NEW, NEW, NEW, undefined, OLD]);
});

test("a control-plane node that is down is a blocker", async () => {
  const { faults, clock, findings } = rig({ nodes: nodesOf(3, 1) });
  faults.powerOff("cp2");
  await clock.sleep(MINUTE);
  expect((await findings())["control-plane-not-ready"].summary).toContain("cp2");
});

test("add-ons that are absent or managed elsewhere are left alone", async () => {
  const { findings, upgrade, sim } = rig({ addons: [], workloads: [OWN_DNS] });
  expect((await findings())["addon-left-alone"].summary).toContain("kube-proxy, coredns");
  await upgrade();
  expect([imageOf(sim, "kube-proxy"), imageOf(sim, "coredns")]).toEqual([undefined, OWN_DNS.image]);
});

test("a foreign add-on with kubeadm's ConfigMap blocks before 1.32, and is skipped from then on", async () => {
  expect((await rig({ workloads: [OWN_DNS] }).findings())["addon-managed-elsewhere"].severity).toBe("blocker");
  const { upgrade, sim } = rig({ version: "v1.31.2", workloads: [OWN_DNS] });
  await upgrade("v1.32.3");
  expect(imageOf(sim, "coredns")).toBe(OWN_DNS.image);
});

test("a node's own kubelet settings are kept, on that node alone, over several minors", async () => {
  const settings = { maxPods: 250, evictionHard: { "memory.available": "1Gi" } };
  const { findings, upgrade, sim } = rig({ nodes: nodesOf(1, 2, { w2: { settings } }) });
  expect((await findings())["own-kubelet-settings"].summary).toContain("w2: maxPods, evictionHard");
  await upgrade("1.31");
  expect(sim.machine("w2").files.config).toMatchObject({ settings, writtenBy: 31 });
  expect(sim.machine("w1").files.config.settings).not.toHaveProperty("maxPods");
});

test("a kubelet that cannot start fails the run with its cause, and a retry finishes once it is mended", async () => {
  const { faults, begin, jobs, versions } = rig();
  faults.breakKubelet("w2", NEW);
  const run = await begin();
  const failure = await run.fail();
  expect(failure).toMatchObject({ target: "w2", cause: { kind: "removed-feature-gate" } });
  expect(failure.evidence.join()).toContain("unrecognized feature gate: ExpandedDNSConfig");
  expect(failure.state).toContain("Cordoned: w2.");
  faults.mendKubelet("w2");
  await run.finish("retry");
  expect(jobs("swap").map(({ node }) => node)).toEqual(["w1", "w2", "cp1"]);
  expect(versions()).toEqual(allOn(NEW));
});

function loseReply() {
  throw new UpkeelError("ssh-lost", "The connection was lost.", { transient: true });
}

const later = ({ clock }, ms, act) => void clock.sleep(ms).then(act);

test.each([
  ["a reboot during a swap", isJob("swap", "w1"), (world) => world.faults.reboot("w1")],
  ["a reboot during apply", isJob("kubeadm"), (world) => later(world, 6000, () => world.faults.reboot("cp1"))],
  ["a reboot during the snapshot", isJob("snapshot"), (world) => world.faults.reboot("cp1")],
  ["a reboot during the backup", isJob("back-up", "cp1"), (world) => world.faults.reboot("cp1")],
  ["the API going away before apply", isJob("snapshot"), (world) => world.faults.apiAway(2 * MINUTE)],
  ["the API going away before the lock is released", isJob("tidy"), (world) => world.faults.apiAway(2 * MINUTE)],
  ["a lost reply to the start of apply", isJob("kubeadm"), loseReply],
  ["two minutes without the API", isJob("swap", "w1"), (world) => world.faults.apiAway(2 * MINUTE)],
  [
    "a link cut during apply",
    isJob("kubeadm"),
    (world) => {
      later(world, 2000, () => world.faults.cutOff("cp1"));
      later(world, MINUTE, () => world.faults.reconnect("cp1"));
    },
  ],
])("an upgrade outlasts %s, and no job ends twice", async (_, moment, fault) => {
  const world = rig();
  world.when(moment, () => fault(world));
  await world.upgrade();
  const ended = world.sim.history().flatMap(({ type, name }) => (type === "job-ended" ? name : []));
  expect(ended).toEqual([...new Set(ended)]);
  expect(world.sim.state().lock).toBeUndefined();
  expect(world.versions()).toEqual(allOn(NEW));
});

test("backups are pruned to the configured count, and staged files go", async () => {
  const { upgrade, sim } = rig({ nodes: nodesOf(1, 0), config: "keepBackups: 2", workloads: [] });
  for (const version of ["v1.29.5", "v1.29.6", PATCH]) await upgrade(version);
  const kept = [...sim.machine("cp1").directories.keys()].filter((path) => /backup-|staged/.test(path));
  expect(kept).toEqual(["run-2", "run-3"].map((key) => `/var/lib/upkeel/runs/${key}/backup-0`));
});
