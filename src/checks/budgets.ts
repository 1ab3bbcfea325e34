import { type Budget, covers, describeBudget } from "../facts/budget.ts";
import { podName } from "../facts/pod.ts";
import type { Check } from "./check.ts";
import { type Finding, finding } from "./finding.ts";
import type { Subject } from "./subject.ts";

function run({ facts, evicted }: Subject): Finding[] {
  const byNamespace = new Map<string, Budget[]>();
  for (const budget of facts.budgets)
    byNamespace.set(budget.namespace, [...(byNamespace.get(budget.namespace) ?? []), budget]);
  const guarded = evicted.map((pod) => ({
    pod,
    by: byNamespace.get(pod.namespace)?.filter((budget) => covers(budget, pod)) ?? [],
  }));
  const closed = [...new Set(guarded.flatMap(({ by }) => by))].filter(({ allowed }) => allowed === 0);
  // Storage and database operators keep their budgets at zero until a node is cordoned, and then make way.
  const operated = ({ owner, namespace }: Budget): boolean =>
    (!!owner && !["Deployment", "StatefulSet"].includes(owner)) || namespace === "longhorn-system";
  const never = closed.filter((budget) => !operated(budget) && budget.expected > 0 && budget.needed >= budget.expected);
  const twice = guarded.filter(({ by }) => by.length > 1).map(({ pod }) => podName(pod));
  return [
    ...finding("pdb-blocks-drain", "blocker", never.map(describeBudget), (names) => ({
      summary: `No eviction can ever be allowed by ${names}, so a drain would never end.`,
      fix: "Add a replica, or loosen the budget.",
    })),
    ...finding("pod-under-two-pdbs", "blocker", twice, (names) => ({
      summary: `More than one PodDisruptionBudget selects ${names}, and Kubernetes refuses to evict such a pod.`,
      fix: "Narrow the budgets' selectors.",
    })),
    ...finding(
      "pdb-closed-now",
      "warning",
      closed.filter((budget) => !never.includes(budget)).map(describeBudget),
      (names) => ({
        summary: `No eviction is allowed at present by ${names}. A drain waits for that to change.`,
        fix: "Mend the pods that are not ready, unless an operator opens this budget when a node is cordoned.",
      }),
    ),
  ];
}

export const budgets: Check<Subject> = {
  about: "PodDisruptionBudgets",
  finds: {
    "pdb-blocks-drain": "A budget over a pod that must move can never allow an eviction.",
    "pod-under-two-pdbs": "A pod that must move is selected by more than one budget.",
    "pdb-closed-now": "A budget allows no eviction at present.",
  },
  run,
};
