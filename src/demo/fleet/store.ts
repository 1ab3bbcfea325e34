import type { WorkloadSpec } from "./spec.ts";

type Strings = Record<string, string>;

export interface Stored {
  namespace: string;
  name: string;
  uid: string;
  /** Revisions. `modified` is the resourceVersion. */
  created: number;
  modified: number;
}

export interface NodeObject extends Stored {
  /** The start of the kubelet that last reported. One that has just started posts its status even if nothing changed. */
  reporter?: number;
  controlPlane: boolean;
  /** Left out: `control-plane`, if it is one. */
  roles?: string[];
  tainted: boolean;
  /** The keys of its PreferNoSchedule taints. */
  shunned?: string[];
  labels?: Strings;
  address: string;
  os: string;
  arch: string;
  version: string;
  ready: boolean;
  unschedulable: boolean;
  annotations: Strings;
}

export interface PodObject extends Stored {
  node?: string;
  owner?: WorkloadSpec["kind"] | "Node" | "Job";
  /** The name of its workload or static pod. */
  app?: string;
  labels: Strings;
  image: string;
  ready: boolean;
  terminating?: boolean;
  emptyDir?: boolean;
  persistent?: boolean;
  crashing?: boolean;
  /** Why its container is not running just now. */
  waiting?: string;
  restarts?: number;
  restartedAt?: number;
}

export interface WorkloadObject extends Stored, Omit<WorkloadSpec, "namespace"> {
  replicas: number;
  image: string;
  annotations: Strings;
}

export interface LeaseObject extends Stored {
  holder?: string;
  renewedAt: number;
  /** Set while its holder renews it, which it has done this often since `renewedAt`. */
  every?: number;
}

interface DataObject extends Stored {
  data: Strings;
}

/** A HelmChart of RKE2 or k3s, with the Job that installs it. */
export interface ChartObject extends Stored {
  content: string;
  changedAt: number;
  deleting?: boolean;
  job?: { uid: string; content: string; values: string; complete: boolean };
}

interface Objects {
  minions: NodeObject;
  pods: PodObject;
  workloads: WorkloadObject;
  leases: LeaseObject;
  configmaps: DataObject;
  persistentvolumeclaims: DataObject;
  helmcharts: ChartObject;
}

/** What etcd holds, by `<namespace>/<name>`. It is plain data, so that a snapshot is a clone. */
export interface Store {
  revision: number;
  /** The version in kubeadm's ConfigMap. */
  version: string;
  tables: { [Resource in keyof Objects]: Map<string, Objects[Resource]> };
}

export const emptyStore = (version: string): Store => ({
  revision: 1,
  version,
  tables: {
    minions: new Map(),
    pods: new Map(),
    workloads: new Map(),
    leases: new Map(),
    configmaps: new Map(),
    persistentvolumeclaims: new Map(),
    helmcharts: new Map(),
  },
});

export const keyOf = ({ namespace, name }: Pick<Stored, "namespace" | "name">): string =>
  namespace ? `${namespace}/${name}` : name;

/** The identity of a new object. */
export function fresh(store: Store, namespace: string, name: string): Stored {
  const revision = ++store.revision;
  return { namespace, name, uid: `uid-${revision}`, created: revision, modified: revision };
}

export function put<T extends Stored>(table: Map<string, T>, object: T): T {
  table.set(keyOf(object), object);
  return object;
}

/** As in Kubernetes, a write that changes nothing keeps the resourceVersion. */
export function update<T extends Stored>(store: Store, object: T, changes: Partial<T>): void {
  for (const key in changes) {
    if (changes[key] === object[key]) continue;
    Object.assign(object, changes, { modified: ++store.revision });
    return;
  }
}

export function remove<T extends Stored>(store: Store, table: Map<string, T>, object: T): void {
  table.delete(keyOf(object));
  store.revision += 1;
}

export const lastRenewal = ({ renewedAt, every }: LeaseObject, now: number): number =>
  every ? now - ((now - renewedAt) % every) : renewedAt;

export function stopRenewing(lease: LeaseObject, now: number): void {
  lease.renewedAt = lastRenewal(lease, now);
  lease.every = undefined;
}

export const podsOf = (store: Store, { kind, namespace, name }: WorkloadObject): PodObject[] =>
  [...store.tables.pods.values()].filter(
    (pod) => pod.app === name && pod.owner === kind && pod.namespace === namespace,
  );

/** A PodDisruptionBudget counts the pods that are ready and not on their way out. */
export const healthyPods = (store: Store, workload: WorkloadObject): number =>
  podsOf(store, workload).filter(({ ready, terminating }) => ready && !terminating).length;
