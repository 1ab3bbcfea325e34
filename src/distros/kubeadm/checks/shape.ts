import type { Check } from "../../../checks/check.ts";
import { finding } from "../../../checks/finding.ts";
import type { NodeFacts } from "../../../facts/node.ts";
import { minorOf } from "../../../facts/version.ts";
import { withinSkew } from "../../../planning/hops.ts";
import { counted } from "../../../runtime/words.ts";
import { controlPlanesOf } from "../../rollout/basis.ts";
import type { Subject } from "./subject.ts";

const whyLeftOut = ({ name, os, ready }: NodeFacts): string =>
  `${name} (${os !== "linux" ? os : ready ? "skipped" : "not Ready"})`;

export const readiness: Check<Subject> = {
  about: "readiness and skew",
  finds: {
    "control-plane-not-ready": "A control-plane node is not Ready.",
    "worker-not-ready": "A worker went down after the approval, and skew does not let the run leave it out.",
    "node-left-out": "A worker is down, skipped or not Linux, and stays on its version.",
    "version-skew-refused": "A worker that is left out would trail the control plane by more than skew allows.",
    "node-under-pressure": "A node reports memory, disk or PID pressure.",
  },
  run({ facts, basis, hops }) {
    const planned = new Set(basis.nodes.map(({ name }) => name));
    const others = facts.nodes.filter(({ name, version }) => !planned.has(name) && minorOf(version) > 0);
    const stranded = others.filter(({ version }) => hops.some((hop) => !withinSkew(version, hop)));
    const down = facts.nodes.filter(({ controlPlane, ready }) => controlPlane && !ready);
    const needed = facts.nodes.filter(({ name, controlPlane, ready }) => planned.has(name) && !controlPlane && !ready);
    const pressed = facts.nodes.filter(({ ready, troubles }) => ready && troubles.length);
    return [
      ...finding(
        "control-plane-not-ready",
        "blocker",
        down.map(({ name }) => name),
        (names) => ({
          summary: `${names} is not Ready, and kubeadm upgrades only a whole control plane.`,
          fix: "Mend the node, or remove it from the cluster and from etcd.",
        }),
      ),
      ...finding(
        "worker-not-ready",
        "blocker",
        needed.map(({ name }) => name),
        (names) => ({
          summary: `${names} is not Ready, and would fall too far behind ${basis.to} if it were left out.`,
          fix: "Bring the node back, or delete it.",
        }),
      ),
      ...finding(
        "version-skew-refused",
        "blocker",
        stranded.map((node) => `${whyLeftOut(node)} on ${node.version}`),
        (names) => ({
          summary: `${names} cannot be upgraded by this run, and would fall too far behind ${basis.to}.`,
          fix: "Bring the node back, upgrade it by hand or delete it; or ask for an earlier version.",
        }),
      ),
      ...finding(
        "node-left-out",
        "warning",
        others.filter(({ name }) => basis.leftOut.includes(name)).map(whyLeftOut),
        (names) => ({
          summary: `Left on the old version: ${names}.`,
          fix: "Once a Linux node is back, the same upgrade again finishes it.",
        }),
      ),
      ...finding(
        "node-under-pressure",
        "warning",
        pressed.map(({ name, troubles }) => `${name}: ${troubles[0]}`),
        (names) => ({
          summary: `These take no new pods, and may lose staged images: ${names}.`,
          fix: "Relieve the pressure first.",
        }),
      ),
    ];
  },
};

export const shape: Check<Subject> = {
  about: "the cluster's shape",
  finds: {
    "api-gap": "Too few control-plane nodes to keep the API up while one restarts.",
    "external-etcd": "etcd is external, so upkeel cannot restore it.",
    "single-node": "The only node is not drained.",
  },
  run({ basis, hops }) {
    const members = controlPlanesOf(basis).length;
    const gap = members < (basis.externalEtcd ? 2 : 3);
    return [
      ...finding("api-gap", "warning", gap ? [counted(members, "control-plane node")] : [], (count) => ({
        summary: `With ${count}, the API is down while its static pods restart, for up to a few minutes a time. Running pods go on.`,
        fix: "Three control-plane nodes would keep it up.",
      })),
      ...finding("external-etcd", "warning", basis.externalEtcd && hops.length ? ["etcd"] : [], () => ({
        summary:
          "etcd is external. upkeel snapshots it, but neither upgrades nor restores it, so it cannot undo a minor upgrade of the control plane.",
        fix: "Be ready to restore the snapshot by hand.",
      })),
      ...finding("single-node", "note", basis.drain ? [] : ["one"], () => ({
        summary: "The cluster has one node, so it is not drained, and its pods may restart where they are.",
        fix: "Expect a short outage of its workloads.",
      })),
    ];
  },
};
