import { expect, test } from "vitest";
import {
  apiOf,
  app,
  CONTROL_PLANE,
  ceph,
  findingsOf,
  linesOf,
  longhornSetting,
  longhornVolume,
  NODES,
  node,
  ownedBy,
  pdb,
  pod,
  postgres,
  replica,
} from "./drains-objects.ts";

const THREE = ["w1", "w2", "w3"];
const CRASHING = { waiting: "CrashLoopBackOff" };
const WEB = { selector: { matchLabels: { app: "web" } } };
const NEVER = /^blocker pdb-blocks-drain: .*default\/web/;
const FAILING = /^judgement pdb-blocks-drain: .*default\/web-0 is in CrashLoopBackOff/;
const STALE = { generation: 2 };
const SYNC_FAILED = {
  conditions: [{ type: "DisruptionAllowed", status: "False", reason: "SyncFailed", message: "no scale subresource" }],
};

async function expectLines(objects, expected) {
  expect(await linesOf([NODES, objects])).toEqual(expected.map((line) => expect.stringMatching(line)));
}

test.each([1, 2])("a healthy kubeadm cluster gets nothing, with %i workers out", async (maxUnavailable) => {
  const dns = {
    namespace: "kube-system",
    priority: 2e9,
    requests: { cpu: "100m", memory: "70Mi" },
    nodeSelector: { "kubernetes.io/os": "linux" },
  };
  const cluster = [
    NODES,
    app("coredns", ["cp", "cp"], { ...dns, tolerations: [{ key: CONTROL_PLANE, effect: "NoSchedule" }] }),
    pod("etcd-cp", "cp", { meta: { annotations: { "kubernetes.io/config.mirror": "f00" }, ...ownedBy("Node", "cp") } }),
    ["cp", ...THREE].map((on) => pod(`kube-proxy-${on}`, on, { meta: ownedBy("DaemonSet", "kube-proxy") })),
    app("web", [...THREE, ...THREE, "w1", "w2"], { requests: { cpu: "250m", memory: "256Mi" } }),
    pdb("web", { maxUnavailable: 2 }, [8, 8, 6]),
  ];
  expect(await findingsOf(cluster, { maxUnavailable })).toEqual([]);
});

test.each([
  ["minAvailable equals the replicas", [app("web", THREE), pdb("web", { minAvailable: 3 }, [3, 3, 3])], [NEVER]],
  ["maxUnavailable is 0%", [app("web", THREE), pdb("web", { maxUnavailable: "0%" }, [3, 3, 3])], [NEVER]],
  ["minAvailable rounds up to all", [app("web", THREE), pdb("web", { minAvailable: "67%" }, [3, 3, 3])], [NEVER]],
  ["maxUnavailable rounds up to one", [app("web", THREE), pdb("web", { maxUnavailable: "1%" }, [3, 3, 2])], []],
  [
    "neither limit is set",
    [app("web", THREE), pdb("web", {}, [3, 0, 0], { status: { disruptionsAllowed: 0 } })],
    [NEVER],
  ],
  ["the selector is empty", [app("api", THREE), pdb("web", { selector: {}, maxUnavailable: 0 }, [3, 3, 3])], [NEVER]],
  ["there is no selector", [app("web", THREE), pdb("web", { selector: undefined, minAvailable: 3 }, [0, 0, 3])], []],
  [
    "it is in another namespace",
    [app("web", THREE), pdb("web", { minAvailable: 3 }, [0, 0, 3], { namespace: "shop" })],
    [],
  ],
  [
    "its pods are a DaemonSet's",
    [
      pod("web-a", "w1", { meta: { labels: { app: "web" }, ...ownedBy("DaemonSet", "web") } }),
      pdb("web", { minAvailable: 1 }, [1, 1, 1]),
    ],
    [],
  ],
  [
    "a finished Job pads its count",
    [
      app("web", ["w1"]),
      pod("migrate", "w2", { phase: "Succeeded", meta: { labels: { app: "web" }, ...ownedBy("Job", "migrate") } }),
      pdb("web", { minAvailable: 1 }, [1, 2, 1]),
    ],
    [NEVER],
  ],
  [
    "a replica is yet to be made",
    [app("web", ["w1", "w2"], { replicas: 3 }), pdb("web", { minAvailable: 2 }, [2, 2, 2])],
    [/^warning pdb-closed-now/],
  ],
  [
    "a pod is starting",
    [app("web", [["w1", { ready: false }], "w2"]), pdb("web", { minAvailable: 1 }, [1, 2, 1])],
    [/^warning pdb-closed-now/],
  ],
  [
    "a crashing pod uses it up",
    [app("web", [["w1", CRASHING], "w2"]), pdb("web", { minAvailable: 1 }, [1, 2, 1])],
    [FAILING],
  ],
  [
    "a crashing pod leaves some",
    [app("web", [["w1", CRASHING], "w2", "w3"]), pdb("web", { minAvailable: 1 }, [2, 3, 1])],
    [],
  ],
  ["its only pod crashes", [app("web", ["w1"], CRASHING), pdb("web", { maxUnavailable: 1 }, [0, 1, 0])], [FAILING]],
  [
    "all crash, and it always lets those go",
    [
      app("web", THREE, CRASHING),
      pdb("web", { minAvailable: 3, unhealthyPodEvictionPolicy: "AlwaysAllow" }, [0, 3, 3]),
    ],
    [],
  ],
  [
    "all are Pending",
    [app("web", THREE, { phase: "Pending", waiting: "ImagePullBackOff" }), pdb("web", { minAvailable: 3 }, [0, 3, 3])],
    [],
  ],
  ["it was just tightened", [app("web", THREE), pdb("web", { minAvailable: 3 }, [3, 3, 1], STALE)], [NEVER]],
  [
    "it was just loosened",
    [app("web", THREE), pdb("web", { minAvailable: 1 }, [3, 3, 3], STALE)],
    [/^warning pdb-closed-now: .*1 needed.*lags/],
  ],
  [
    "its pods cannot be counted",
    [
      app("web", THREE),
      pdb("web", { maxUnavailable: 1 }, [0, 0, 0], { status: { observedGeneration: undefined, ...SYNC_FAILED } }),
    ],
    [/^judgement pdb-blocks-drain: .*no scale subresource/],
  ],
  [
    "an unknown operator keeps it",
    [app("web", THREE), pdb("web", { maxUnavailable: 0 }, [3, 3, 3], ownedBy("Kafka", "bus"))],
    [/^judgement pdb-blocks-drain: .*Kafka/],
  ],
  [
    "another selects the same pods",
    [
      app("web", THREE),
      pdb("web", { minAvailable: 1 }, [3, 3, 1]),
      pdb("all", { selector: { matchExpressions: [{ key: "app", operator: "Exists" }] }, minAvailable: 1 }, [3, 3, 1]),
    ],
    [/^blocker pod-under-two-pdbs: .*Deployment default\/web \(all and web\)/],
  ],
  [
    "another selects the same Pending pods",
    [
      app("web", THREE, { phase: "Pending" }),
      pdb("web", { minAvailable: 1 }, [0, 3, 1]),
      pdb("too", { ...WEB, minAvailable: 1 }, [0, 3, 1]),
    ],
    [],
  ],
])("a budget where %s", (_, objects, expected) => expectLines(objects, expected));

const manager = (on) => {
  const labels = { "longhorn.io/component": "instance-manager", "longhorn.io/node": on };
  const [name, namespace] = [`instance-manager-${on}`, "longhorn-system"];
  return [
    pod(name, on, { meta: { namespace, labels, ...ownedBy("InstanceManager", name) } }),
    pdb(name, { selector: { matchLabels: labels }, minAvailable: 1 }, [1, 1, 1], { namespace }),
  ];
};
const longhorn = (policy, ...replicas) => [THREE.map(manager), longhornSetting("node-drain-policy", policy), replicas];
const DEFAULT = "block-if-contains-last-replica";
const HELD = /^note pdb-held-by-operator/;
const LAST = /^judgement pdb-blocks-drain: Longhorn .*: w1 \(pvc-a\)\.$/;
const SINGLY = /^note stateful-operators: Nodes go one at a time/;

const primary = (role = "cnpg.io/instanceRole") => {
  const labels = { "cnpg.io/cluster": "pg", [role]: "primary" };
  return [
    pod("pg-1", "w1", { meta: { labels, ...ownedBy("Cluster", "pg") } }),
    pdb("pg-primary", { selector: { matchLabels: labels }, minAvailable: 1 }, [1, 1, 1], ownedBy("Cluster", "pg")),
  ];
};
const osd = (on) =>
  app(`rook-ceph-osd-${on}`, [on], {
    labels: { app: "rook-ceph-osd", host: on },
    nodeSelector: { "kubernetes.io/hostname": on },
  });
const ROOKS = ownedBy("CephCluster", "main");

test.each([
  ["Longhorn has a second replica", longhorn(DEFAULT, replica("pvc-a", "w1"), replica("pvc-a", "w2")), [HELD]],
  ["Longhorn has one replica", longhorn(DEFAULT, replica("pvc-a", "w1")), [LAST, HELD]],
  [
    "Longhorn's second replica failed",
    longhorn(DEFAULT, replica("pvc-a", "w1"), replica("pvc-a", "w2", { failedAt: "2026-03-02T10:00:00Z" })),
    [LAST, HELD],
  ],
  [
    "Longhorn's second replica is on a cordoned node",
    [node("w4", { unschedulable: true }), longhorn(DEFAULT, replica("pvc-a", "w1"), replica("pvc-a", "w4"))],
    [LAST, HELD],
  ],
  ["Longhorn's one replica was never used", longhorn(DEFAULT, replica("pvc-a", "w1", { healthyAt: "" })), [HELD]],
  [
    "Longhorn lets a stopped replica go",
    longhorn("allow-if-replica-is-stopped", replica("pvc-a", "w1", { state: "stopped" })),
    [HELD],
  ],
  ["Longhorn keeps a running replica", longhorn("allow-if-replica-is-stopped", replica("pvc-a", "w1")), [LAST, HELD]],
  [
    "Longhorn moves a last replica",
    longhorn("block-for-eviction-if-contains-last-replica", replica("pvc-a", "w1")),
    [HELD],
  ],
  [
    "an older Longhorn lets it go",
    [manager("w1"), replica("pvc-a", "w1"), longhornSetting("allow-node-drain-with-last-healthy-replica", "true")],
    [HELD],
  ],
  [
    "Longhorn's attacher is alone",
    [
      app("csi-attacher", ["w1"], { namespace: "longhorn-system" }),
      pdb("csi-attacher", { minAvailable: 1 }, [1, 1, 1], { namespace: "longhorn-system" }),
    ],
    [/^blocker pdb-blocks-drain/],
  ],
  [
    "a Longhorn volume is degraded",
    [longhornVolume("pvc-a", "degraded"), longhornVolume("pvc-b", "unknown"), replica("pvc-a", "w1")],
    [SINGLY, /^warning storage-unhealthy: .*: Longhorn volume pvc-a of shop\/data is degraded \(1 of 3 replicas\)\./],
  ],
  ["CloudNativePG can switch over", [primary(), postgres(2)], [HELD, SINGLY]],
  ["an older CloudNativePG can switch over", [primary("role"), postgres(2)], [HELD, SINGLY]],
  [
    "CloudNativePG has one instance",
    [primary(), postgres(1)],
    [/^blocker pdb-blocks-drain: CloudNativePG .*default\/pg/, SINGLY],
  ],
  [
    "Rook is at rest",
    [ceph(), ["w1", "w2"].map(osd), pdb("rook-ceph-osd", { maxUnavailable: 1 }, [2, 2, 1], ROOKS)],
    [SINGLY],
  ],
  [
    "Rook guards the other hosts",
    [
      ceph({ OSD_DOWN: "1 osds down" }),
      osd("w1"),
      pdb("rook-ceph-osd-host-w1", { selector: { matchLabels: { host: "w1" } }, maxUnavailable: 0 }, [1, 1, 1], ROOKS),
    ],
    [HELD, SINGLY, /^warning storage-unhealthy: .*OSD_DOWN/],
  ],
])("%s", (_, objects, expected) => expectLines(objects, expected));

test("what an approver accepts stays the same while the counts change, and a bare pod is not among it", async () => {
  const keys = async (homes) => {
    const budget = pdb("web", { maxUnavailable: 1 }, [homes.length, homes.length + 1, homes.length]);
    const findings = await findingsOf([NODES, app("web", [["w1", CRASHING], ...homes]), budget, pod("debug", "w1")]);
    return findings.map(({ id, severity, acceptable }) => [id, severity, acceptable]);
  };
  for (const homes of [["w2"], THREE]) {
    expect(await keys(homes)).toEqual([
      ["pdb-blocks-drain", "blocker", ["pdb-blocks-drain PodDisruptionBudget default/web"]],
      ["bare-pods", "blocker", undefined],
    ]);
  }
});

test("storage that cannot be read is not taken for absent", async () => {
  const { request } = apiOf(NODES);
  const broken = { status: 500, body: { message: "conversion webhook failed" } };
  const api = { request: async (asked) => (asked.path.includes("longhorn") ? broken : request(asked)) };
  expect(await linesOf([], { api })).toEqual([expect.stringMatching(/check-not-run: .*conversion webhook failed/)]);
});
