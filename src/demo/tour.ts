import { HOUR } from "../runtime/clock.ts";
import { APPROVER, CHANNEL, REQUESTER } from "./demo.ts";
import { simulatedCapi } from "./fleet/capi/capi.ts";
import { simulateRancher } from "./fleet/rancher/rancher.ts";
import { simulateSealos } from "./fleet/sealos/distribution.ts";
import { type ClusterSpec, nodesOf, type WorkloadSpec } from "./fleet/spec.ts";

const version = "v1.29.4";
const web: WorkloadSpec = { kind: "Deployment", namespace: "shop", name: "web", replicas: 4, minAvailable: 3 };
const cache: WorkloadSpec = { kind: "Deployment", namespace: "shop", name: "cache", replicas: 2, emptyDir: true };
const orders: WorkloadSpec = { kind: "StatefulSet", namespace: "shop", name: "orders", persistent: true };

const CAPI = { kind: "KubeadmControlPlane", apiVersion: "v1beta2", name: "shop-asia" } as const;
const small = { version, nodes: nodesOf(1, 2), workloads: [web] };

export const fleetSpecs = (): Record<string, ClusterSpec> => ({
  prod: {
    version,
    nodes: nodesOf(3, 4, { w4: { settings: { maxPods: 250 } } }),
    workloads: [web, cache, { ...orders, replicas: 3, minAvailable: 2 }],
  },
  staging: { version, nodes: nodesOf(1, 3), workloads: [web] },
  edge: { version, nodes: nodesOf(1, 2), workloads: [{ ...orders, replicas: 1, minAvailable: 1 }] },
  payments: small,
  "shop-test": { ...small, version: `${version}+k3s1`, distribution: simulateRancher({ flavour: "k3s" }) },
  "shop-asia": { ...small, distribution: simulatedCapi(CAPI).distribution },
  "shop-eu": { ...small, distribution: simulateSealos() },
  "shop-us": { ...small, version: `${version}+rke2r1`, distribution: simulateRancher({ flavour: "rke2" }) },
});

export const BREAKS = "w2";

export const TOUR = [
  ["/upgrade prod v1.30.9", "succeeds, in about half a minute"],
  ["/upgrade staging v1.30.9", `fails on ${BREAKS}, which is then mended: press Retry or Roll back`],
  ["/upgrade edge v1.30.9", "is blocked by a PodDisruptionBudget"],
  ["/upgrade shops patch", "patches k3s, then Cluster API, sealos and RKE2, on one approval"],
  ["/upgrade payments patch", "has hooks and a canary that wants a go-ahead, and waits: the cluster is frozen"],
  ["/upgrade window payments now 1h CVE", "asks for an emergency window, which lets that run start"],
  ["/upgrade freeze edge 3d sale", "holds a cluster's upgrades"],
  ["/upgrade status", "shows the fleet"],
  ["/upgrade", "opens a form"],
] as const;

const APPROVERS = `approvers: [${REQUESTER}, ${APPROVER}]`;
const USUAL = `hosts: [192.0.2.11], ${APPROVERS}`;

const dateOf = (ms: number) => new Date(ms).toISOString().slice(0, 10);

/** No hook is `on: bot`, where it would really run. */
export const configText = (now: number): string => `
slack: { channel: ${CHANNEL} }
groups:
  shops: [[shop-test], [shop-asia, shop-eu, shop-us]]
clusters:
  prod: { ${USUAL}, maxUnavailable: 2 }
  staging: { ${USUAL} }
  edge: { ${USUAL} }
  payments: {
    ${USUAL},
    windows: [{ days: [sat, sun], from: "02:00", to: "06:00", zone: UTC }],
    freezes: [{ from: ${dateOf(now)}, to: ${dateOf(now + 72 * HOUR)}, zone: UTC, reason: Quarter-end close }],
    canary: { confirm: true },
    hooks: {
      beforeNode: [{ name: leave the load balancer, on: node, run: lb-ctl leave }],
      afterNode: [{ name: join the load balancer, on: node, run: lb-ctl join }] } }
  shop-test: { ${USUAL} }
  shop-asia: { kubeconfig: ./management, ${APPROVERS} }
  shop-eu: { ${USUAL} }
  shop-us: { ${USUAL} }`;
