import type { Address, ClusterConfig } from "../config/config.ts";
import type { KubeApi } from "../kube/api.ts";
import type { Host, Query } from "./host.ts";
import type { Releases } from "./releases.ts";

/** How a node's own API server is reached from that node. */
export interface ApiLogin {
  kubeconfig: string;
  host: string;
  port: number;
}

/** The ways into one cluster. This is the seam that the simulator replaces. */
export interface Access {
  host(address: Address): Host;
  /** The API, through whichever of these control-plane nodes answers. The list may grow. */
  api(through: () => readonly Address[], login: Query<ApiLogin>): KubeApi;
  releases: Releases;
  close(): void;
}

export type OpenAccess = (config: ClusterConfig) => Access;
