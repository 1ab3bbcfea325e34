import type { Selector } from "./labels.ts";

export interface Taint {
  key: string;
  value: string;
  effect: string;
}

/** An empty key or effect matches any, and so does an absent value. */
export interface Toleration {
  key: string;
  value?: string;
  effect: string;
}

/** A node has to meet one of these. */
export type NodeTerms = Selector[];

/** The label under which node terms ask for a node's name. */
export const NODE_NAME = "metadata.name";

/** Required anti-affinity: no pod that this selects may share the value of the node label `topology`. */
export interface Aversion {
  selector: Selector;
  /** Absent is every namespace. */
  namespace?: string;
  topology: string;
}

/** By resource, in thousandths. */
export type Amounts = Record<string, number>;

export const ONE = 1000;

/** Starts the name of a host port, which is a resource that every node has one of. */
export const HOST_PORT = "host port ";

/** What a pod asks of a node. */
export interface Needs {
  /** Includes its place in the node's count of `pods`, and its host ports. */
  requests: Amounts;
  tolerations: Toleration[];
  /** From its node selector and its required node affinity. */
  nodes: NodeTerms;
  aversions: Aversion[];
  priority: number;
}

export const tolerates = (tolerations: readonly Toleration[], taint: Taint): boolean =>
  tolerations.some(
    ({ key, value = taint.value, effect }) =>
      (!key || key === taint.key) && value === taint.value && (!effect || effect === taint.effect),
  );

export const CORDON_TAINT: Taint = { key: "node.kubernetes.io/unschedulable", value: "", effect: "NoSchedule" };
