import type { Pod } from "./pod.ts";

export interface Requirement {
  key: string;
  operator: "In" | "NotIn" | "Exists" | "DoesNotExist";
  values: string[];
}

/** A PodDisruptionBudget. */
export interface Budget {
  namespace: string;
  name: string;
  /** Absent selects no pod; empty selects every pod in the namespace. */
  selector?: Requirement[];
  /** The kind of the object that maintains it, if one does. */
  owner?: string;
  allowed: number;
  expected: number;
  healthy: number;
  needed: number;
}

function meets(labels: Record<string, string>, { key, operator, values }: Requirement): boolean {
  const value = Object.hasOwn(labels, key) ? labels[key] : undefined;
  const matches = value !== undefined && (operator.endsWith("In") ? values.includes(value) : true);
  return operator === "In" || operator === "Exists" ? matches : !matches;
}

export const covers = (budget: Budget, pod: Pod): boolean =>
  budget.namespace === pod.namespace && !!budget.selector?.every((requirement) => meets(pod.labels, requirement));

export const describeBudget = ({ namespace, name, healthy, expected, needed }: Budget): string =>
  `PodDisruptionBudget ${namespace}/${name} (${healthy} of ${expected} healthy, ${needed} needed)`;
