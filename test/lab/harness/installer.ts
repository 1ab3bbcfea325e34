import type { Cluster } from "./cluster.ts";

/** Boots a node: Debian with these read-only layers above it, the first on top, and sshd and containerd up. */
export type Provision = (node: string, layers?: readonly string[]) => Promise<void>;

/** How a distribution makes a cluster of the lab's nodes. */
export interface Installer {
  /** Provisions every node, joins them, and writes an admin's kubeconfig for the load balancer to `cluster.kubeconfig`. */
  form(cluster: Cluster, provision: Provision): Promise<void>;
  /** How many pods with the label `tier=control-plane` each control plane runs. */
  staticPods: number;
}
