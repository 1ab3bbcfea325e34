import { expect, test } from "vitest";
import { app, at, linesOf, NODES, ownedBy, pdb, pod } from "./drains-objects.ts";

const NAME = "kubernetes.io/metadata.name";
const POLICY = { namespace: "policy" };
const rule = (resource, operation = "CREATE", group = "", scope = "*") => ({
  rules: [{ apiGroups: [group], apiVersions: ["*"], operations: [operation], resources: [resource], scope }],
});
const except = (...values) => ({ namespaceSelector: { matchExpressions: [{ key: NAME, operator: "NotIn", values }] } });
const service = (spec = { selector: { app: "guard" } }) => at("/api/v1/services", "guard", { spec }, POLICY);
const guard = (homes, options = {}) => [service(), app("guard", homes, { ...POLICY, ...options })];

function cluster(webhook, backends, kind = "validating") {
  const defaults = { name: "check.example.com", failurePolicy: "Fail", namespaceSelector: {}, objectSelector: {} };
  const clientConfig = { service: { ...POLICY, name: "guard", path: "/", port: 443 } };
  return [
    NODES,
    ["default", "kube-system", "kube-node-lease", "policy"].map((name) =>
      at("/api/v1/namespaces", name, {}, { labels: { [NAME]: name } }),
    ),
    app("web", ["w1", "w2"]),
    at(`/apis/admissionregistration.k8s.io/v1/${kind}webhookconfigurations`, "guard", {
      webhooks: [{ ...defaults, clientConfig, ...webhook }],
    }),
    backends,
  ];
}

const DOWN =
  /^judgement admission-webhook-down: No pod is ready .*check\.example\.com of guard \(Service policy\/guard/;
const STUCK = /^judgement admission-webhook-down: Drains could evict/;
const BRIEF = /^warning admission-webhook-down: .*until one is ready again/;
const PODS = rule("pods");
const webhookLines = async (...given) => (await linesOf(...given)).filter((line) => !line.includes("pods-cannot-move"));

test.each([
  ["new pods", PODS, /it checks new pods/],
  ["evictions", rule("pods/eviction"), /it checks evictions\)/],
  ["all of a pod's subresources", rule("pods/*"), /it checks evictions, new pods/],
  [
    "nodes, whatever namespaces it asks for",
    { ...rule("nodes", "UPDATE"), namespaceSelector: { matchLabels: { guarded: "yes" } } },
    /it checks node updates\)/,
  ],
  ["leases", rule("leases", "UPDATE", "coordination.k8s.io"), /it checks leases\)/],
  ["ConfigMaps", rule("configmaps", "UPDATE"), /objects in kube-system/],
  ["everything", rule("*/*", "*", "*"), DOWN],
  [
    "pods, on conditions",
    { ...PODS, matchConditions: [{ name: "mine", expression: "false" }] },
    /^warning .*matchConditions/,
  ],
  ["pods, failing open", { ...PODS, failurePolicy: "Ignore" }, undefined],
  ["pods, from a URL", { ...PODS, clientConfig: { url: "https://guard.example.com" } }, undefined],
  ["pods that opt in", { ...PODS, objectSelector: { matchLabels: { inject: "true" } } }, undefined],
  ["pods in other namespaces", { ...PODS, ...except("default", "kube-system") }, undefined],
  ["ConfigMaps outside kube-system", { ...rule("configmaps"), ...except("kube-system") }, undefined],
  ["Ingresses", rule("ingresses", "CREATE", "networking.k8s.io"), undefined],
  ["its own group", rule("*", "*", "cert-manager.io"), undefined],
  ["exec", rule("pods/exec", "CONNECT"), undefined],
  ["namespaced nodes, of which there are none", rule("nodes", "UPDATE", "", "Namespaced"), undefined],
])("a webhook with no pods that checks %s", async (_, webhook, line) => {
  expect(await webhookLines(cluster(webhook, guard([])))).toEqual(line ? [expect.stringMatching(line)] : []);
});

test.each([
  ["its Service is gone", PODS, [], 1, DOWN],
  ["its pod crashes", PODS, guard(["w1"], { waiting: "CrashLoopBackOff" }), 1, DOWN],
  ["its Service has no selector", PODS, service({ type: "ExternalName" }), 1, undefined],
  ["it has to admit its own only pod", PODS, guard(["w1"]), 1, STUCK],
  ["it exempts its own namespace", { ...PODS, ...except("policy") }, guard(["w1"]), 1, BRIEF],
  ["both pods share a node", PODS, guard(["w1", "w1"]), 1, STUCK],
  ["its pods' nodes go singly", PODS, guard(["w1", "w2"]), 1, undefined],
  ["its pods' nodes may go together", PODS, guard(["w1", "w3"]), 2, STUCK],
  [
    "a budget keeps one pod",
    PODS,
    [guard(["w1", "w1"]), pdb("guard", { minAvailable: 1 }, [2, 2, 1], POLICY)],
    2,
    undefined,
  ],
  [
    "a DaemonSet serves it",
    PODS,
    [
      service(),
      pod("guard-a", "w1", { meta: { ...POLICY, labels: { app: "guard" }, ...ownedBy("DaemonSet", "guard") } }),
    ],
    1,
    undefined,
  ],
  ["it checks the uncordon, and can move", rule("nodes", "UPDATE"), guard(["w1"]), 1, BRIEF],
  [
    "it checks the uncordon that its pod waits for",
    rule("nodes", "UPDATE"),
    guard(["w1"], { nodeSelector: { "kubernetes.io/hostname": "w1" } }),
    1,
    STUCK,
  ],
  ["it checks nothing that a drain writes", rule("configmaps"), guard(["w1"]), 1, undefined],
])("a webhook where %s", async (_, webhook, backends, maxUnavailable, line) => {
  const lines = await webhookLines(cluster(webhook, backends, "mutating"), { maxUnavailable });
  expect(lines).toEqual(line ? [expect.stringMatching(line)] : []);
});

test("a webhook's only pod is safe in a plan that drains nothing", async () => {
  expect(await linesOf(cluster(PODS, guard(["w1"])), { drains: false })).toEqual([]);
});
