import { type Budget, neededOf } from "./budget.ts";
import type { ClusterFacts } from "./cluster.ts";
import { append, indexBySelector } from "./labels.ts";
import { ownerKey, type Pod } from "./pod.ts";

/** A budget, with its counts made afresh if they were stale, and the pods under it. */
export interface Cover {
  budget: Budget;
  pods: Pod[];
  /** How many of them could be away at once if all were ready. */
  spare: number;
}

/** Per workload, how many pods it has yet to make. */
function unmade({ workloads }: ClusterFacts, live: readonly Pod[]): Map<string, number> {
  const left = new Map(workloads.map(({ key, desired }) => [key, desired]));
  for (const key of live.map(ownerKey)) left.set(key, Math.max(0, (left.get(key) ?? 0) - 1));
  return left;
}

function coverOf(stored: Budget, pods: Pod[], missing: ReadonlyMap<string, number>): Cover {
  const owners = [...new Set(pods.map(ownerKey))];
  // Beside a whole `minAvailable`, the status expects finished pods too, and they will never be healthy.
  const trusted = !stored.stale && stored.expected > 0 && typeof stored.minAvailable !== "number";
  const expected = trusted ? stored.expected : owners.reduce((sum, key) => sum + (missing.get(key) ?? 0), pods.length);
  const needed = neededOf(stored, expected);
  const healthy = pods.filter(({ ready }) => ready).length;
  const afresh = { expected, needed, healthy, allowed: Math.max(0, healthy - needed) };
  return { budget: stored.stale ? { ...stored, ...afresh } : stored, pods, spare: expected - needed };
}

/** For each pod that runs or will, the budgets over it. */
export function coversOf(facts: ClusterFacts): Map<Pod, Cover[]> {
  const live = facts.pods.filter(({ finished, terminating }) => !finished && !terminating);
  const over = indexBySelector(facts.budgets);
  const under = new Map<Budget, Pod[]>();
  for (const pod of live) for (const budget of over(pod)) append(under, budget, pod);
  const missing = unmade(facts, live);
  const covers = new Map<Pod, Cover[]>();
  for (const [budget, pods] of under) {
    const cover = coverOf(budget, pods, missing);
    for (const pod of pods) append(covers, pod, cover);
  }
  return covers;
}
