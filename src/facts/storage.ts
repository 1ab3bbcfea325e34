import type { Budget } from "./budget.ts";
import type { Pod } from "./pod.ts";

export type Operator = "Rook" | "Longhorn" | "CloudNativePG";

/** Something amiss with an operator's data. */
export interface Trouble {
  /** The same for as long as the same thing is amiss. */
  key: string;
  text: string;
  /** Rises as it gets worse. Zero for what has no bearing on taking a node out. */
  level: number;
}

export interface Storage {
  /** Those that have data in the cluster. */
  operators: Operator[];
  troubles: Trouble[];
  /** Rook copies Ceph's health only once a minute: for each Ceph cluster, when it last did. */
  reports: { name: string; at: number }[];
}

/** One copy of a Longhorn volume. */
export interface Replica {
  volume: string;
  node: string;
  /** Holds all of the volume's data. */
  healthy: boolean;
  /** Has never held any. */
  unused: boolean;
  stopped: boolean;
}

/** The operator that holds this budget shut, and opens or replaces it once a node is cordoned. */
export function operatorOf({ name, owner, selector = [] }: Budget): Operator | undefined {
  const demands = (label: string, value: string): boolean =>
    selector.some(({ key, operator, values }) => key === label && operator === "In" && values.includes(value));
  if (demands("longhorn.io/component", "instance-manager")) return "Longhorn";
  // The monitors' budget is shut only while one of them is being replaced.
  if ((owner === "CephCluster" && name.startsWith("rook-ceph-osd")) || name === "rook-ceph-mon-pdb") return "Rook";
  const ofPostgres = owner === "Cluster" && selector.some(({ key }) => key === "cnpg.io/cluster");
  // Older releases call the label `role`.
  const primary = demands("cnpg.io/instanceRole", "primary") || demands("role", "primary");
  return ofPostgres && primary ? "CloudNativePG" : undefined;
}

const CEPH_DAEMON = /^rook-ceph-(osd|mon|mgr|mds|crashcollector|exporter)$/;

/** A pod that is meant to be away while its node is, since its peers on other nodes serve meanwhile. */
export const isStorageDaemon = ({ labels }: Pod): boolean =>
  CEPH_DAEMON.test(labels.app ?? "") || labels["longhorn.io/component"] === "instance-manager";

/** Nothing makes a bare pod again, one that tolerates the cordon can go straight back, and a storage daemon waits. */
export const needsAnotherNode = (pod: Pod): boolean => !!pod.owner && !pod.toleratesCordon && !isStorageDaemon(pod);
