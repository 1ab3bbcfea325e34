import type { Check } from "../../../checks/check.ts";
import { finding } from "../../../checks/finding.ts";
import { counted } from "../../../runtime/words.ts";
import { controlPlanesOf } from "../../rollout/basis.ts";
import type { Subject } from "./subject.ts";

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
