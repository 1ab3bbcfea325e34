import { type Selector, selects } from "./labels.ts";
import type { Pod } from "./pod.ts";

/** A PodDisruptionBudget. */
export interface Budget {
  namespace: string;
  name: string;
  /** Absent selects no pod; empty selects every pod in the namespace. */
  selector?: Selector;
  /** The kind of the object that maintains it, if one does. */
  owner?: string;
  /** A number of pods, or a percentage such as `25%`. */
  minAvailable?: number | string;
  maxUnavailable?: number | string;
  /** Its `unhealthyPodEvictionPolicy` is `AlwaysAllow`. */
  releasesUnready: boolean;
  /** The counts below are of an earlier spec. Until they catch up, it refuses evictions. */
  stale: boolean;
  /** Why Kubernetes cannot count its pods, and so keeps it shut. */
  failure?: string;
  allowed: number;
  expected: number;
  healthy: number;
  needed: number;
}

export const covers = ({ namespace, selector }: Budget, pod: Pod): boolean =>
  namespace === pod.namespace && !!selector && selects(selector, pod.labels);

export const budgetName = ({ namespace, name }: Budget): string => `PodDisruptionBudget ${namespace}/${name}`;

export const describeBudget = (budget: Budget): string =>
  `${budgetName(budget)} (${budget.healthy} of ${budget.expected} healthy, ${budget.needed} needed)`;

/** How many of so many pods have to stay. Kubernetes rounds both percentages up, and shuts a budget that sets neither. */
export function neededOf({ minAvailable, maxUnavailable }: Budget, pods: number): number {
  const count = (share: number | string): number =>
    typeof share === "number" ? share : Math.ceil((Number.parseInt(share, 10) * pods) / 100);
  return maxUnavailable === undefined ? count(minAvailable ?? pods) : Math.max(0, pods - count(maxUnavailable));
}

/** Whether evicting the pod takes one of the disruptions that the budget allows. */
export const isCharged = ({ releasesUnready, healthy, needed }: Budget, pod: Pod): boolean =>
  pod.ready || !(pod.pending || releasesUnready || (needed > 0 && healthy >= needed));
