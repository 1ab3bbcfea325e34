import { expect, test } from "vitest";
import { amounts } from "../../src/kube/quantity.ts";
import {
  app,
  avoiding,
  CP,
  claiming,
  container,
  findingsOf,
  linesOf,
  NODES,
  node,
  ownedBy,
  pdb,
  pod,
  volume,
} from "./drains-objects.ts";

const ZONE = "topology.kubernetes.io/zone";
const GPU = { "nvidia.com/gpu": "1" };
const TAINTED = { taints: [{ key: "team", value: "data", effect: "NoSchedule" }] };
const cpu = (amount) => ({ requests: { cpu: amount } });
const sidecar = (amount) => container({ cpu: amount }, { restartPolicy: "Always" });
const resident = (options, on = "w2") =>
  pod(`agent-${on}`, on, {
    ...options,
    meta: { labels: { app: "agent" }, ...ownedBy("DaemonSet", "agent"), ...options.meta },
  });
const requiring = (...nodeSelectorTerms) => ({
  affinity: { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } } },
});
const label = (key, operator, ...values) => ({ matchExpressions: [{ key, operator, values }] });
const NO_CPU = "too little cpu is free elsewhere";
const SELECTOR = "no other node meets its node selector or affinity";
const AVERSE = "its anti-affinity rules out the other nodes";
const TAINTS = "it does not tolerate the other nodes' taints";
const PORT = { ports: [{ containerPort: 80, hostPort: 80, protocol: "TCP" }] };

// The pod runs on w1 in zone a, and w2 is the only other node.
test.each([
  ["fits exactly", cpu("1500m"), {}, [resident(cpu("2500m"))], undefined],
  ["is a thousandth too large", cpu("1501m"), {}, [resident(cpu("2500m"))], NO_CPU],
  ["fits beside a finished pod", cpu("2"), {}, [resident({ ...cpu("3"), phase: "Succeeded" })], undefined],
  ["fits beside a placeholder", cpu("2"), {}, [resident({ ...cpu("3"), priority: -10 })], undefined],
  ["asks for nothing of a full node", {}, {}, [resident(cpu("5"))], undefined],
  ["lacks memory", { requests: { memory: "8.6G" } }, {}, [], "too little memory is free elsewhere"],
  ["has a large init container", { initContainers: [container({ cpu: "5" })] }, {}, [], NO_CPU],
  [
    "has init containers that run in turn",
    { ...cpu("3"), initContainers: [container({ cpu: "3" }), container({ cpu: "4" })] },
    {},
    [],
    undefined,
  ],
  ["has a sidecar", { ...cpu("3"), initContainers: [sidecar("2")] }, {}, [], NO_CPU],
  [
    "has an init container beside a sidecar",
    { initContainers: [sidecar("2"), container({ cpu: "3" })] },
    {},
    [],
    NO_CPU,
  ],
  [
    "has an init container before a sidecar",
    { initContainers: [container({ cpu: "3" }), sidecar("2")] },
    {},
    [],
    undefined,
  ],
  ["has overhead", { ...cpu("4"), overhead: { cpu: "250m" } }, {}, [], NO_CPU],
  ["has requests of its own", { ...cpu("1"), resources: cpu("5") }, {}, [], NO_CPU],
  [
    "meets the limit of pods",
    {},
    { allocatable: { pods: "1" } },
    [resident({})],
    "the other nodes are at their limit of pods",
  ],
  ["needs a GPU", { requests: GPU }, {}, [], "too little nvidia.com/gpu is free elsewhere"],
  ["finds a GPU", { requests: GPU }, { allocatable: GPU }, [], undefined],
  ["meets a taint", {}, TAINTED, [], TAINTS],
  ["tolerates it", { tolerations: [{ key: "team", operator: "Equal", value: "data" }] }, TAINTED, [], undefined],
  ["tolerates another value", { tolerations: [{ key: "team", value: "web" }] }, TAINTED, [], TAINTS],
  ["meets a taint that only discourages", {}, { taints: [{ key: "team", effect: "PreferNoSchedule" }] }, [], undefined],
  [
    "can return to its cordoned node",
    { tolerations: [{ operator: "Exists" }], nodeSelector: { [ZONE]: "a" } },
    {},
    [],
    undefined,
  ],
  ["meets someone's cordon", {}, { unschedulable: true }, [], "no other node is in service"],
  [
    "meets upkeel's cordon",
    {},
    {
      unschedulable: true,
      taints: [{ key: "node.kubernetes.io/unschedulable", effect: "NoSchedule" }],
      annotations: { "upkeel/marks": "cordon" },
    },
    [],
    undefined,
  ],
  ["meets a node that is down", {}, { ready: "Unknown" }, [], "no other node is in service"],
  ["has a node selector", { nodeSelector: { [ZONE]: "a" } }, {}, [], SELECTOR],
  [
    "requires its node by name",
    requiring({ matchFields: [{ key: "metadata.name", operator: "In", values: ["w1"] }] }),
    {},
    [],
    SELECTOR,
  ],
  [
    "meets its second term",
    requiring(label(ZONE, "In", "a"), label("cores", "Gt", "8")),
    { labels: { cores: "16" } },
    [],
    undefined,
  ],
  [
    "meets neither term",
    requiring(label(ZONE, "In", "a"), label("cores", "Lt", "8")),
    { labels: { cores: "16" } },
    [],
    SELECTOR,
  ],
  ["avoids a pod there", avoiding("agent"), {}, [resident({})], AVERSE],
  ["is avoided by a pod there", {}, {}, [resident(avoiding("web"))], AVERSE],
  [
    "avoids such pods in its own namespace only",
    avoiding("agent"),
    {},
    [resident({ meta: { namespace: "shop" } })],
    undefined,
  ],
  [
    "avoids them in all namespaces",
    avoiding("agent", undefined, { namespaceSelector: {} }),
    {},
    [resident({ meta: { namespace: "shop" } })],
    AVERSE,
  ],
  ["frees its zone by leaving", avoiding("web", ZONE), { labels: { [ZONE]: "a" } }, [], undefined],
  [
    "avoids a pod that stays in its zone",
    avoiding("agent", ZONE),
    { labels: { [ZONE]: "a" } },
    [resident({}, "w1")],
    AVERSE,
  ],
  ["needs a host port", PORT, {}, [resident(PORT)], "host port 80/TCP is taken on the other nodes"],
  ["needs it for another protocol", { ports: [{ hostPort: 80, protocol: "UDP" }] }, {}, [resident(PORT)], undefined],
  [
    "has a local volume",
    claiming("data"),
    {},
    [volume("data", "kubernetes.io/hostname", "w1")],
    "its volume is on no other node",
  ],
  [
    "once had one",
    claiming("data"),
    {},
    [volume("data", "kubernetes.io/hostname", "w1", { phase: "Released" })],
    undefined,
  ],
  ["has a volume of the zone", claiming("data"), { labels: { [ZONE]: "a" } }, [volume("data", ZONE, "a")], undefined],
])("a pod that %s", async (_, options, other, more, why) => {
  const lines = await linesOf([
    node("w1", { labels: { [ZONE]: "a" } }),
    node("w2", other),
    app("web", ["w1"], options),
    more,
  ]);
  const line = `warning pods-cannot-move: 1 pod would be Pending until the drained node returns: Deployment default/web (on w1: ${why}).`;
  expect(lines).toEqual(why ? [line] : []);
});

const PAIR = [CP, node("w1"), node("w2")];
const SPARES_ONE = pdb("web", { maxUnavailable: 1 }, [2, 2, 1]);
const CROWDED = [PAIR, resident(cpu("4")), SPARES_ONE];
const PENDING = /^warning pods-cannot-move/;
const STUCK = /^judgement pdb-blocks-drain: .*default\/web spares 1 of the 2 on w1/;
const SCALER = app("cluster-autoscaler", ["w2"], { image: "registry.k8s.io/autoscaling/cluster-autoscaler:v1.30.0" });

test.each([
  ["one on each node is only Pending", [PAIR, app("web", ["w1", "w2"], avoiding("web")), SPARES_ONE], [PENDING]],
  ["two on one node hold its drain", [CROWDED, app("web", ["w1", "w1"], cpu("1"))], [STUCK, PENDING]],
  [
    "room for one of the two is enough",
    [PAIR, resident(cpu("3")), SPARES_ONE, app("web", ["w1", "w1"], cpu("1"))],
    [/: 1 pod would be Pending/],
  ],
  [
    "an autoscaler may make room",
    [CROWDED, app("web", ["w1", "w1"], cpu("1")), SCALER],
    [/^warning .*unless cluster-autoscaler adds a node/],
  ],
  ["a higher priority may take room", [CROWDED, app("web", ["w1", "w1"], { ...cpu("1"), priority: 1000 })], [PENDING]],
  [
    "no autoscaler moves a disk",
    [
      PAIR,
      SPARES_ONE,
      SCALER,
      app("web", ["w1", "w1"], claiming("data")),
      volume("data", "kubernetes.io/hostname", "w1"),
    ],
    [STUCK, PENDING],
  ],
])("under a budget, %s", async (_, objects, expected) => {
  expect(await linesOf(objects)).toEqual(expected.map((line) => expect.stringMatching(line)));
});

test("room for one node's pods may not be room for two nodes'", async () => {
  const cluster = [NODES, app("web", ["w1", "w2", "w3"], cpu("2"))];
  expect(await linesOf(cluster)).toEqual([]);
  expect(await linesOf(cluster, { maxUnavailable: 2 })).toEqual([
    expect.stringMatching(/^warning too-many-nodes-out: With up to 2 workers out at once, 1 pod /),
  ]);
});

test("the one free node among many is found", async () => {
  const names = Array.from({ length: 40 }, (_, index) => `w${index}`);
  const cluster = [names.map((name) => node(name)), app("web", names.slice(1), cpu("3"))];
  expect(await linesOf(cluster)).toEqual([]);
});

test("single replicas are counted in one line, without those that are down or that Ceph covers for", async () => {
  const apps = Array.from({ length: 7 }, (_, index) => app(`app${index}`, ["w1"]));
  const others = [
    app("web", ["w1", "w2"]),
    app("broken", ["w1"], { ready: false }),
    app("mon-a", ["w1"], { labels: { app: "rook-ceph-mon" } }),
  ];
  expect(await findingsOf([NODES, apps, others])).toMatchObject([
    {
      id: "single-replicas",
      severity: "warning",
      summary: expect.stringMatching(/^7 workloads .*default\/app0.* and 2 more/),
    },
  ]);
});

test.each([
  ["250m", 0.25],
  ["1.5", 1.5],
  ["2k", 2000],
  ["1Ki", 1024],
  ["1Gi", 2 ** 30],
  ["129M", 129e6],
  ["12e3", 12000],
  ["1E3", 1000],
  ["1E", 1e18],
  ["5000u", 0.005],
])("the quantity %s is %d", (text, value) => expect(amounts.parse({ memory: text })).toEqual({ memory: value * 1000 }));

test("pods that no longer fit leave the rest of the room to a smaller one", async () => {
  const memory = (amount) => ({ requests: { memory: amount } });
  const sizes = ["5Gi", "4500Mi", "4Gi", "3Gi"];
  const apps = sizes.map((size, index) => app(`app${index}`, ["w1"], memory(size)));
  expect(await linesOf([PAIR, apps])).toEqual([expect.stringMatching(/: 2 pods .*app1 .*app2 [^,]*$/)]);
});
