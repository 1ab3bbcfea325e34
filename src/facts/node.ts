import type { Amounts, Taint } from "./needs.ts";

export interface NodeFacts {
  name: string;
  resourceVersion: string;
  controlPlane: boolean;
  /** The kubelet's, as last reported. */
  version: string;
  ready: boolean;
  /** Why it is not ready, and any pressure it reports. */
  troubles: string[];
  cordoned: boolean;
  /** Has a taint that keeps ordinary pods away, cordons aside. */
  tainted: boolean;
  /** Those that bar a pod which does not tolerate them. */
  taints: Taint[];
  /** Has the taint `WAITING`. */
  steered: boolean;
  /** All but that one, as the API has them: a patch has to repeat them. */
  otherTaints: object[];
  /** Absent until the kubelet has reported. */
  allocatable?: Amounts;
  labels: Record<string, string>;
  address: string;
  os: string;
  arch: string;
  machineId: string;
  providerId?: string;
  annotations: Record<string, string>;
}

export const isOut = (node: NodeFacts): boolean => !node.ready || node.cordoned;

/** An annotation: the key of the run that has the node in hand. */
export const RUN = "upkeel/run";
/** An annotation: what upkeel put on the node, and so may take off. That is `cordon`, and the names of annotations. */
export const MARKS = "upkeel/marks";
export const CORDON = "cordon";

/** A PreferNoSchedule taint: the node waits for its own drain, so pods had better go elsewhere. */
export const WAITING = "upkeel/waiting";

export const marksOf = (node: NodeFacts): string[] => node.annotations[MARKS]?.split(",").filter(Boolean) ?? [];

/** Also true of what an abandoned run left, which the next run adopts. */
export const isMarked = (node: NodeFacts): boolean => RUN in node.annotations;

export const isCordonedByOthers = (node: NodeFacts): boolean => node.cordoned && !marksOf(node).includes(CORDON);
