import type { Needs } from "./needs.ts";

export interface Pod {
  namespace: string;
  name: string;
  uid: string;
  node?: string;
  ip?: string;
  labels: Record<string, string>;
  /** A Deployment stands in for its ReplicaSets, and `Node` owns a static pod. Absent for a bare pod. */
  owner?: { kind: string; name: string };
  ready: boolean;
  /** In the phase `Pending`, where no budget protects it. */
  pending: boolean;
  finished: boolean;
  terminating: boolean;
  toleratesCordon: boolean;
  emptyDir: boolean;
  persistent: boolean;
  /** The names of its PersistentVolumeClaims. */
  claims: string[];
  /** One object for all the pods of a list that ask for the same. */
  needs: Needs;
  restarts: number;
  /** When one of its containers last ended. */
  restartedAt?: number;
  /** Why it does not run, such as `CrashLoopBackOff`. */
  trouble?: string;
}

export const podName = (pod: Pod): string => `${pod.namespace}/${pod.name}`;

/** The same for every pod of one workload, and the same as that workload's key. */
export const ownerKey = (pod: Pod): string =>
  pod.owner && pod.owner.kind !== "Node"
    ? `${pod.owner.kind} ${pod.namespace}/${pod.owner.name}`
    : `Pod ${podName(pod)}`;

/** Whether a drain moves it. */
export const isEvictable = (pod: Pod): boolean =>
  !pod.finished && pod.owner?.kind !== "DaemonSet" && pod.owner?.kind !== "Node";

/** What evicting the pod loses for good, as the key that an approval accepts. Jobs' names change with every run. */
export function lossOf(pod: Pod): string | undefined {
  if (!pod.owner) return ownerKey(pod);
  if (!pod.emptyDir) return undefined;
  return `emptyDir of ${pod.owner.kind === "Job" ? `Jobs in ${pod.namespace}` : ownerKey(pod)}`;
}
