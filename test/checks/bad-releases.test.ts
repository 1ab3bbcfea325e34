import { expect, test } from "vitest";
import { badReleases } from "../../src/checks/bad-releases.ts";
import { inspect, server, workloads } from "./route-subject.ts";

const stateful = await workloads(["StatefulSet", "db", "postgres:16"], ["Deployment", "web", "nginx:1.27"]);
const on = (...versions) => Object.fromEntries(versions.map((version, n) => [`cp${n}`, server(version)]));
const TO_30 = { from: "v1.29.6", hops: ["v1.30.0"] };
const TO_34 = { from: "v1.33.5", hops: ["v1.34.1"], workloads: stateful };

test.each([
  ["kubeadm 1.30.0", TO_30, "blocker", "Ask for v1.30.1"],
  ["1.30.0 as a hop", { ...TO_30, hops: ["v1.30.0", "v1.31.4"] }, "blocker", "Upgrade to v1.30.1 first"],
  ["1.30.0, half made", { ...TO_30, servers: on("v1.30.0", "v1.29.6") }, "warning", "go on to v1.30.1"],
  ["1.30.0 for the kubelets", { ...TO_30, hops: [], to: "v1.30.0", servers: on("v1.30.0") }, "warning", "v1.30.1"],
  ["1.34.1 with a StatefulSet", TO_34, "blocker", "Ask for v1.34.2"],
])("%s", async (_, cluster, severity, fix) => {
  expect(await inspect(badReleases, cluster)).toMatchObject([
    { id: "known-bad-release", severity, fix: expect.stringContaining(fix) },
  ]);
});

test.each([
  ["1.30.3, 1.31.4 and 1.32.3", { from: "v1.29.6", hops: ["v1.30.3", "v1.31.4", "v1.32.3"], workloads: stateful }],
  ["leaving 1.30.0", { from: "v1.30.0", hops: ["v1.30.3"] }],
  ["a hop that is made", { ...TO_30, hops: ["v1.30.0", "v1.31.4"], servers: on("v1.30.0") }],
  ["another distribution's 1.30.0", { ...TO_30, distribution: "k3s" }],
  ["1.34.1 with no StatefulSet", { ...TO_34, workloads: stateful.filter(({ name }) => name === "web") }],
  ["1.34.1 from 1.34.0, with older kubelets", { ...TO_34, servers: on("v1.34.0") }],
])("%s is not held up", async (_, cluster) => {
  expect(await inspect(badReleases, cluster)).toEqual([]);
});

test("the finding names what is exposed, and is accepted whatever that is", async () => {
  const [before] = await inspect(badReleases, TO_34);
  const [after] = await inspect(badReleases, { ...TO_34, workloads: await workloads(["StatefulSet", "mq", "nats"]) });
  expect(before.summary).toContain("Here that means StatefulSet system/db.");
  expect(before.acceptable).toHaveLength(1);
  expect(after.acceptable).toEqual(before.acceptable);
});

const OURS = `badReleases:
  - distribution: any
    versions: 1.30.1, v1.30.2
    when: { arch: arm64, image: postgres }
    problem: It stalls our database.
    fixedIn: 1.30.3
    severity: warning
    source: our incident report
`;

test.each([
  ["arm64", "v1.30.0", [{ severity: "blocker", fix: expect.stringContaining("Ask for v1.30.3") }]],
  ["amd64", "v1.30.0", [{ severity: "blocker", fix: expect.stringContaining("Ask for v1.30.1") }]],
  ["arm64", "v1.30.2", [{ severity: "warning", summary: expect.stringContaining("w1, StatefulSet system/db") }]],
  ["amd64", "v1.30.2", []],
])("an operator's entry on %s, going to %s", async (arch, to, expected) => {
  const cluster = { ...TO_30, hops: [to], data: OURS, workloads: stateful, nodes: [{ name: "w1", arch }] };
  expect(await inspect(badReleases, cluster)).toMatchObject(expected);
});
