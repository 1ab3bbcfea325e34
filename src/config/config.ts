import type { Freeze } from "../windows/schedule.ts";
import type { WeeklyWindow } from "../windows/weekly.ts";
import type { CapiConfig } from "./capi.ts";
import type { DataFile } from "./data-file.ts";
import type { RolloutConfig } from "./rollout.ts";

/** upkeel.yaml with every default filled in, every local path absolute, and shared settings copied into each cluster. */
export interface Config {
  /** For a cluster that has left the file. Each of the others has its own, or this one. */
  paging?: ClusterConfig["paging"];
  slack: { channel: string; command: string };
  clusters: Record<string, ClusterConfig>;
  /** Each group's rings, in order. A ring is the names of its clusters. */
  groups: Record<string, string[][]>;
  /** Where health and metrics are served. Left out: on loopback. */
  http: { listen?: { host: string; port: number } };
}

/** The default of `releases`. A distribution that publishes its own reads it as standing for those. */
export const KUBERNETES_RELEASES = "https://dl.k8s.io/release";

export interface Address {
  host: string;
  port?: number;
  user?: string;
}

export interface SshConfig {
  /** Left out: the local user, or with `openssh` whatever ssh_config says. */
  user?: string;
  port?: number;
  /** Left out: the agent. */
  identityFile?: string;
  /** The environment variable that holds the passphrase of `identityFile`. */
  passphraseEnv?: string;
  knownHosts: string;
  jump?: Address;
  transport: "ssh2" | "openssh";
}

export interface NodeConfig {
  /** Where to reach the node, in place of its InternalIP. */
  address?: string;
  port?: number;
  user?: string;
  /** Leaves the node out of upgrades, for as long as version skew allows. */
  skip: boolean;
}

export interface ClusterConfig extends RolloutConfig {
  name: string;
  channel: string;
  hosts: Address[];
  distribution?: string;
  /** Reach the API with this file, and not through SSH. */
  kubeconfig?: string;
  ssh: SshConfig;
  nodes: Record<string, NodeConfig>;
  approvers: string[];
  approvals: number;
  selfApprove: boolean;
  requesters?: string[];
  breakGlass: boolean;
  /** Empty: any time. */
  windows: WeeklyWindow[];
  /** The cluster's own, then the shared ones. */
  freezes: Freeze[];
  /** A version has to have run on that cluster for `soakMs` before it may come here. */
  after?: { cluster: string; soakMs: number };
  /** Who is told of a failure or a needed decision, besides the people of the run. */
  notify: string[];
  nudgeAfterMs: number;
  remindBeforeMs: number;
  /** The environment variable that holds the paging webhook's URL. */
  paging?: { urlEnv: string };
  capi?: CapiConfig;
  releases: { url: string } | { directory: string };
  maxUnavailable: { nodes: number } | { percent: number };
  drainTimeoutMs: number;
  deleteBarePods: boolean;
  /** A directory on the nodes, given to every kubeadm call as `--patches`. */
  patches?: string;
  keepBackups: number;
  /** For external etcd: machines that run a member and have etcdctl. */
  etcdHosts: Address[];
  /** The operator's additions to the checks' tables: the cluster's own, then the shared ones. */
  dataFiles: DataFile[];
}
