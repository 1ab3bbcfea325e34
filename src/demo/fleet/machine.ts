import type { Store } from "./store.ts";

export const COMPONENTS = ["etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler"] as const;
export type Component = (typeof COMPONENTS)[number];

/** The files that an upgrade changes and a backup keeps. */
export interface Files {
  kubelet: string;
  /** The kubelet's settings, and the minor of the kubeadm that wrote them. */
  config: { settings: Record<string, unknown>; writtenBy: number };
  /** Image tags. A worker has none. */
  manifests: Partial<Record<Component, string>>;
}

interface Backup {
  holds: "backup";
  files: Files;
  at: number;
  /** The UIDs of the pods that ran. */
  pods: string[];
  trust: number;
  basis?: string;
}

export interface Snapshot {
  holds: "snapshot";
  store: Store;
  at: number;
  members: string[];
}

/** A finished, sealed directory. */
export type Directory =
  | Backup
  | Snapshot
  | { holds: "binaries" | "packages"; version: string; names: readonly string[] }
  | { holds: "patches"; settings: Record<string, unknown> }
  | { holds: "etcd-data"; store: Store }
  | { holds: "images" | "etcd-tools" | "verdict" | "marker" };

export interface JobRecord {
  attempt: number;
  output: string;
  code?: number;
  /** When it next does something. */
  nextAt: number;
}

interface Process {
  version: string;
  pid: number;
  readyAt: number;
}

export interface Container {
  /** `<namespace>/<name>` */
  pod: string;
  readyAt: number;
  endsAt?: number;
}

export interface Kubelet {
  state: "running" | "crashing" | "stopped";
  /** Of the last process that came up. */
  version: string;
  startedAt: number;
  restarts: number;
}

export interface Machine {
  name: string;
  address: string;
  os: string;
  arch: string;
  install: string;
  freeKb: number;
  on: boolean;
  /** Runs on, but neither SSH nor the cluster reaches it. */
  cutOff: boolean;

  files: Files;
  configWrittenAt: number;
  /** Rises when a CA is replaced. */
  trust: number;
  /** The kubelet's unit may not start. */
  held: boolean;
  /** Its etcd member's data. Members of one etcd cluster share the object. */
  data?: Store;
  directories: Map<string, Directory>;
  /** Files that arrived from outside, in directories not yet sealed. */
  arrived: Set<string>;
  epoch: number;
  jobs: Map<string, JobRecord>;
  journal: { at: number; line: string }[];

  kubelet: Kubelet;
  /** Since when the kubelet has not reached the API. */
  silentSince?: number;
  staticPods: Map<Component, Process>;
  /** By pod UID. */
  containers: Map<string, Container>;
  job?: JobRecord;

  /** Faults: what a kubelet of some version says as it exits, and what jobs of some kind do. */
  kubeletFault?: { version: string; error: string };
  jobFaults: Map<string, { output: string; times: number }>;
}

export const isUp = ({ on, cutOff }: Machine): boolean => on && !cutOff;

export const isControlPlane = ({ files }: Machine): boolean => "kube-apiserver" in files.manifests;

export function backupAt(machine: Machine, path: string): Backup | undefined {
  const found = machine.directories.get(path);
  return found?.holds === "backup" ? found : undefined;
}

export function snapshotAt(machine: Machine, path: string): Snapshot | undefined {
  const found = machine.directories.get(path);
  return found?.holds === "snapshot" ? found : undefined;
}

export function removeUnder(machine: Machine, root: string): void {
  for (const path of machine.directories.keys()) if (path.startsWith(`${root}/`)) machine.directories.delete(path);
}

/** The keys of the runs that backed the machine up, the newest first. */
export const runsOn = ({ directories }: Machine): string[] =>
  [...directories.keys()].flatMap((path) => /([^/]+)\/backup-0$/.exec(path)?.[1] ?? []).reverse();

/** The processes that a restore has to end: the control plane but for etcd, and the pods not among these. */
export const straysOn = (machine: Machine, pods: readonly string[]): string[] => [
  ...[...machine.staticPods.keys()].filter((name) => name !== "etcd"),
  ...[...machine.containers].filter(([uid]) => !pods.includes(uid)).map(([, { pod }]) => pod),
];
