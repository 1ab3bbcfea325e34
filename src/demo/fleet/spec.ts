import type { Distribution } from "./distribution.ts";

type Strings = Record<string, string>;

export interface NodeSpec {
  name: string;
  controlPlane?: boolean;
  /** Left out: the cluster's version. */
  kubelet?: string;
  /** The version of its static pods. Left out: the cluster's. */
  manifests?: string;
  os?: string;
  arch?: string;
  install?: "binary" | "apt" | "dnf";
  cordoned?: boolean;
  labels?: Strings;
  annotations?: Strings;
  /** What its kubelet's config says beyond the cluster's. */
  settings?: Record<string, unknown>;
  freeKb?: number;
}

/** Its pods have the label `app: <name>`, and it has a Service of the same name. */
export interface WorkloadSpec {
  kind: "Deployment" | "StatefulSet" | "DaemonSet";
  name: string;
  namespace?: string;
  replicas?: number;
  image?: string;
  labels?: Strings;
  annotations?: Strings;
  emptyDir?: boolean;
  persistent?: boolean;
  /** How many of its pods a PodDisruptionBudget keeps available. */
  minAvailable?: number;
  /** Its containers never become ready. */
  crashing?: boolean;
}

/** A pod with no controller. */
export interface PodSpec {
  name: string;
  node: string;
  labels?: Strings;
}

export interface ClusterSpec {
  /** Left out: kubeadm. */
  distribution?: Distribution;
  /** In kubeadm's ConfigMap, and of everything that is not said to differ. */
  version: string;
  /** The first is at 192.0.2.11, the next at .12, and so on. */
  nodes: NodeSpec[];
  /** One named kube-proxy or coredns in kube-system takes the place of kubeadm's. */
  workloads?: WorkloadSpec[];
  pods?: PodSpec[];
  /** The add-ons that kubeadm installed, with their ConfigMaps. Left out: both. */
  addons?: ("kube-proxy" | "coredns")[];
  /** Tells clusters apart. */
  id?: string;
  /** The most items in a page of a list, whatever is asked for. */
  pageSize?: number;
}

/** `cp1`, `cp2`, … and `w1`, `w2`, …, with changes by name. */
export function nodesOf(
  controlPlanes: number,
  workers: number,
  changes: Record<string, Partial<NodeSpec>> = {},
): NodeSpec[] {
  const some = (prefix: string, length: number, controlPlane: boolean): NodeSpec[] =>
    Array.from({ length }, (_, index) => ({ name: `${prefix}${index + 1}`, controlPlane }));
  return [...some("cp", controlPlanes, true), ...some("w", workers, false)].map((node) => ({
    ...node,
    ...changes[node.name],
  }));
}
