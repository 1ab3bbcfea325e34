import { expect, test } from "vitest";
import { addons } from "../../src/checks/addons.ts";
import { inspect, verdicts, workloads } from "./route-subject.ts";

const DIGEST = `@sha256:${"0123456789abcdef".repeat(4)}`;
const ROUTE = { from: "v1.28.9", hops: ["v1.29.6", "v1.30.3", "v1.31.4"] };

const running = async (images, more = {}) =>
  inspect(addons, {
    ...ROUTE,
    workloads: await workloads(...images.map((image, n) => ["DaemonSet", `a${n}`, image])),
    ...more,
  });

test.each([
  [`quay.io/cilium/cilium:v1.15.5${DIGEST}`, "Cilium v1.15.5", 29],
  ["192.0.2.5:5000/mirror/cilium:v1.16.1", "Cilium v1.16.1", 30],
  ["rancher/mirrored-cilium-cilium:v1.15.5", "Cilium v1.15.5", 29],
  ["calico/node:v3.27.3", "Calico v3.27.3", 29],
  ["rancher/hardened-calico:v3.28.0-build20240625", "Calico v3.28.0", 30],
  ["quay.io/jetstack/cert-manager-controller:v1.13.2", "cert-manager v1.13.2", 27],
  ["longhornio/longhorn-manager:v1.7.2", "Longhorn v1.7.2", 30],
  ["docker.io/rook/ceph:v1.14.1", "Rook v1.14.1", 29],
  ["docker.io/rook/ceph:v1.14.2", "Rook v1.14.2", 30],
  [`registry.k8s.io/ingress-nginx/controller:v1.10.0${DIGEST}`, "ingress-nginx v1.10.0", 29],
  ["bitnami/nginx-ingress-controller:1.11.2-debian-12-r0", "ingress-nginx v1.11.2", 30],
  ["ghcr.io/projectcontour/contour:v1.29.1", "Contour v1.29.1", 29],
])("%s is untested from some hop on", async (image, name, last) => {
  const summary = `${name} (DaemonSet system/a0) is tested upstream up to Kubernetes 1.${last}, so not from the hop to 1.${Math.max(29, last + 1)} on.`;
  expect(await running([image])).toMatchObject([{ id: "addon-untested", severity: "warning", summary }]);
});

test.each([
  "quay.io/cilium/operator-generic:v1.15.5",
  "quay.io/cilium/cilium-envoy:v1.29.7",
  "example.com/policies-for-cilium:v1.15.5",
  "node:20.19.0",
  "quay.io/ceph/ceph:v18.2.2",
  "quay.io/metallb/controller:v0.14.5",
  "nginx/nginx-ingress:3.6.1",
])("%s is not taken for an add-on", async (image) => {
  expect(await running([image])).toEqual([]);
});

test.each([`quay.io/cilium/cilium${DIGEST}`, "192.0.2.5:5000/cilium:latest", "cilium/cilium:v1.99.0"])(
  "%s has an unknown version",
  async (image) => {
    expect(verdicts(await running([image]))).toEqual(["warning addon-version-unknown"]);
  },
);

test("each add-on is named once, with its first release for the target and the last minor that all support", async () => {
  const found = await running(["cilium/cilium:v1.16.1", "rook/ceph:v1.14.1", "rook/ceph:v1.14.1"]);
  expect(found.map(({ fix }) => fix)).toEqual([
    expect.stringMatching(/^Upgrade Cilium: v1\.17\.0 .* all add-ons support is 1\.29\. See https:/),
    expect.stringMatching(/^Upgrade Rook: v1\.15\.0 .* all add-ons support is 1\.29\. See https:/),
  ]);
});

test("add-ons that support every hop get a note", async () => {
  expect(await running(["cilium/cilium:v1.17.1", "rook/ceph:v1.15.2"])).toMatchObject([
    { id: "addons-supported", severity: "note", fix: "The last minor that all add-ons support is 1.31." },
  ]);
});

test("one that is known not to work is a blocker that can be accepted", async () => {
  const found = await running(["longhornio/longhorn-manager:v1.3.2"], { from: "v1.24.9", hops: ["v1.25.16"] });
  expect(found).toMatchObject([{ severity: "blocker", acceptable: ["addon-incompatible Longhorn v1.3.2"] }]);
});

test("a patch, and an add-on that is scaled to nothing, get no finding", async () => {
  expect(await running(["calico/node:v3.24.1", "cilium:latest"], { hops: ["v1.28.12"] })).toEqual([]);
  const idle = await workloads(["Deployment", "rook", "rook/ceph:v1.14.1", 0]);
  expect(await running([], { workloads: idle })).toEqual([]);
});

test("an operator's file adds add-ons, images and rows, and its rows win", async () => {
  const data = `addons:
  cilium:
    images: our-agent
    releases: [{ versions: 1.15, testedUpTo: 1.31, source: our staging cluster }]
  Mesh:
    images: [acme/mesh]
    releases: [{ versions: 2.10, testedUpTo: 1.29, breaksOn: 1.30, source: the vendor }]
`;
  const images = ["cilium/cilium:v1.15.5", "example.com/our-agent:v1.16.0", "example.com/acme/mesh:2.10.3"];
  expect(await running(images, { data })).toMatchObject([
    { id: "addon-untested", summary: expect.stringContaining("Cilium v1.16.0") },
    { id: "addon-incompatible", summary: expect.stringMatching(/^Mesh v2\.10\.3 .* from Kubernetes 1\.30 on/) },
  ]);
});
