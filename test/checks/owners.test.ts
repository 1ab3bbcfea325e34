import { expect, test } from "vitest";
import { owners } from "../../src/checks/owners.ts";
import { inspect, named, verdicts, workloads } from "./route-subject.ts";

const GROUP = "/apis/upgrade.cattle.io/v1";
const ROUTE = { from: "v1.30.3", hops: ["v1.30.9"] };
const machine = (name) => ({ name, annotations: { "cluster.x-k8s.io/machine": `${name}-x7k2p` } });
const served = (plans) => ({ [GROUP]: { kind: "APIResourceList" }, [`${GROUP}/plans`]: plans });

test("a cluster with no other owner gets no finding", async () => {
  expect(await inspect(owners, { ...ROUTE, nodes: [{ name: "w1", annotations: {} }] })).toEqual([]);
});

test("Cluster API's nodes in the run are a blocker that cannot be accepted, though Plans cannot be read", async () => {
  const found = await inspect(owners, { ...ROUTE, nodes: [machine("w1"), machine("skipped")], paths: served(403) });
  expect(verdicts(found)).toEqual(["blocker version-owned-elsewhere", "warning check-not-run"]);
  expect(found[0].summary).toContain("Cluster API made w1.");
  expect(found[0].acceptable).toBeUndefined();
});

test.each([
  ["for k3s", { concurrency: 1, upgrade: { image: "rancher/k3s-upgrade" } }, {}, true],
  ["from a mirror", { concurrency: 1, upgrade: { image: "example.com/rke2-upgrade:v1.30.3-rke2r1" } }, {}, true],
  [
    "that runs kubeadm",
    { concurrency: 1, upgrade: { image: "ubuntu", args: ["kubeadm", "upgrade", "node"] } },
    {},
    true,
  ],
  ["of Rancher's", { concurrency: 1, upgrade: { image: "example.com/a" } }, { "rancher-managed": "true" }, true],
  ["that patches the OS", { concurrency: 2, upgrade: { image: "ubuntu", args: ["apt-get upgrade"] } }, {}, false],
  ["that selects no node", { upgrade: { image: "rancher/k3s-upgrade" } }, {}, false],
])("a Plan %s", async (_, spec, labels, owns) => {
  const paths = served([{ kind: "Plan", metadata: named("system-upgrade", "server", { labels }), spec }]);
  expect(await inspect(owners, { ...ROUTE, paths })).toMatchObject(
    owns ? [{ severity: "blocker", acceptable: ["version-owned-elsewhere Plan system-upgrade/server"] }] : [],
  );
});

test("Rancher's agent alone is a warning", async () => {
  const agent = await workloads(["Deployment", "cattle-cluster-agent", "rancher/rancher-agent:v2.9.2"]);
  expect(verdicts(await inspect(owners, { ...ROUTE, workloads: agent }))).toEqual(["warning version-owned-elsewhere"]);
});
