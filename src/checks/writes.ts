import type { Labels } from "../facts/labels.ts";
import { ownerKey, type Pod } from "../facts/pod.ts";
import type { Write } from "../facts/webhook.ts";
import type { Prospect } from "./subject.ts";

/** The writes that an upgrade depends on, by what they are for. */

function writes(
  operations: Write["operation"][],
  resources: string[],
  namespace?: string,
  labels: Labels = {},
): Write[] {
  return resources.flatMap((qualified) => {
    const [resource = "", ...group] = qualified.split(".");
    return operations.map((operation) => ({ operation, group: group.join("."), resource, namespace, labels }));
  });
}

/** What it takes for a pod's replacement to start. A Binding, like an Eviction, has no labels of its own. */
export const startOf = ({ namespace, labels }: Pod): Write[] => [
  ...writes(["CREATE"], ["pods"], namespace, labels),
  ...writes(["CREATE"], ["pods/binding"], namespace),
  ...writes(["UPDATE"], ["pods/status"], namespace, labels),
];

const endOf = ({ namespace, labels }: Pod): Write[] => [
  ...writes(["CREATE"], ["pods/eviction"], namespace),
  ...writes(["DELETE"], ["pods"], namespace, labels),
];

const RBAC = "rbac.authorization.k8s.io";
const SYSTEM = ["configmaps", "serviceaccounts", "deployments.apps", "daemonsets.apps", `roles.${RBAC}`];

export function neededWrites({ facts, evicted }: Prospect) {
  const samples = [...new Map(evicted.map((pod) => [ownerKey(pod), pod])).values()];
  const leases = (namespace: string) => writes(["CREATE", "UPDATE"], ["leases.coordination.k8s.io"], namespace);
  return {
    "node updates": facts.nodes.flatMap(({ labels }) =>
      writes(["UPDATE"], ["nodes", "nodes/status"], undefined, labels),
    ),
    leases: [...leases("kube-node-lease"), ...leases("kube-system")],
    evictions: samples.flatMap(endOf),
    "new pods": samples.flatMap(startOf),
    "the upgrade's own objects in kube-system": [
      ...writes(["CREATE", "UPDATE"], [...SYSTEM, `rolebindings.${RBAC}`], "kube-system"),
      ...writes(["CREATE", "UPDATE"], [`clusterroles.${RBAC}`, `clusterrolebindings.${RBAC}`]),
      ...writes(["CREATE"], ["pods", "jobs.batch"], "kube-system"),
    ],
  };
}
