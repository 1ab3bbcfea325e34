import type { Address, ClusterConfig } from "../config/config.ts";
import type { KubeApi } from "../kube/api.ts";
import type { Host, Query } from "./host.ts";
import type { Mirror } from "./mirror.ts";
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
  /** The cluster's `releases`, for a distribution that publishes its own at `home`. */
  mirror(home: string): Mirror;
  /** Where the config names a `kubeconfig`: for a cluster that another one manages. */
  managed?: {
    /** The API that the config's `kubeconfig` leads to. */
    manager(): KubeApi;
    /** The API of a kubeconfig that is outside data: it stays in memory, and may name no file or plugin. */
    api(name: string, kubeconfig: () => Promise<string>): KubeApi;
    /** A name's addresses, as the bot sees them. */
    resolve(host: string): Promise<string[]>;
  };
  close(): void;
}

export type OpenAccess = (config: ClusterConfig) => Access;
