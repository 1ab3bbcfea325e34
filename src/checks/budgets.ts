import { budgetName, describeBudget, isCharged } from "../facts/budget.ts";
import { type Cover, coversOf } from "../facts/cover.ts";
import { ownerKey, podName } from "../facts/pod.ts";
import { operatorOf } from "../facts/storage.ts";
import type { Check } from "./check.ts";
import { type Concerned, type Finding, finding } from "./finding.ts";
import { judgeOperated } from "./operated-budgets.ts";
import type { Subject } from "./subject.ts";

const LASTING = /^(CrashLoopBackOff|ImagePullBackOff|ErrImage|InvalidImageName|CreateContainerConfigError)/;

const failing = ({ pods }: Cover) => pods.filter(({ ready, trouble = "" }) => !ready && LASTING.test(trouble));

/** Why a budget that allows nothing now does so. */
function causeOf(cover: Cover): "operated" | "uncounted" | "foreign" | "never" | "failing" | "passing" {
  const { budget, spare } = cover;
  if (operatorOf(budget)) return "operated";
  if (spare <= 0) return budget.owner && !["Deployment", "StatefulSet"].includes(budget.owner) ? "foreign" : "never";
  if (budget.failure || budget.expected === 0) return "uncounted";
  return failing(cover).length >= spare ? "failing" : "passing";
}

async function run(subject: Subject): Promise<Finding[]> {
  const covers = coversOf(subject.facts);
  const twice = new Map<string, string>();
  const shut = new Set<Cover>();
  for (const pod of subject.evicted) {
    const over = pod.pending ? [] : (covers.get(pod) ?? []);
    // Rook's budgets overlap for a moment while it swaps them.
    if (over.length > 1 && !over.every(({ budget }) => operatorOf(budget) === "Rook")) {
      twice.set(ownerKey(pod), `${ownerKey(pod)} (${over.map(({ budget }) => budget.name).join(" and ")})`);
    }
    for (const cover of over) {
      const { budget } = cover;
      if ((budget.allowed <= 0 || budget.stale || budget.failure) && isCharged(budget, pod)) shut.add(cover);
    }
  }
  const by = (cause: ReturnType<typeof causeOf>): Cover[] => [...shut].filter((cover) => causeOf(cover) === cause);
  const told = (all: Cover[], more = (_: Cover): string => ""): Concerned[] =>
    all.map((cover) => ({ name: budgetName(cover.budget), text: describeBudget(cover.budget) + more(cover) }));
  const firstFailing = (cover: Cover): string => {
    const [pod] = failing(cover);
    return pod ? ` while ${podName(pod)} is in ${pod.trouble?.split(":")[0]}` : "";
  };
  const uncounted = told(by("uncounted"), ({ budget }) => (budget.failure ? `: ${budget.failure}` : ""));
  const foreign = told(by("foreign"), ({ budget }) => ` of a ${budget.owner}`);
  const passing = told(by("passing"), ({ budget }) => (budget.stale ? ", whose status lags its spec" : ""));
  return [
    ...finding("pdb-blocks-drain", "blocker", told(by("never")), (names) => ({
      summary: `No eviction can ever be allowed by ${names}, so a drain would never end.`,
      fix: "Add a replica, or loosen the budget.",
    })),
    ...finding("pdb-blocks-drain", "judgement", foreign, (names) => ({
      summary: `No eviction can be allowed by ${names}, so a drain ends only if its operator makes way after the cordon.`,
      fix: "Add a replica or loosen the budget through its owner, or accept this if the operator handles drains.",
    })),
    ...finding("pdb-blocks-drain", "judgement", uncounted, (names) => ({
      summary: `A drain would never end, since Kubernetes cannot count the pods under ${names}.`,
      fix: "Give the budget a whole number as `minAvailable`, which needs no count of replicas.",
    })),
    ...finding("pdb-blocks-drain", "judgement", told(by("failing"), firstFailing), (names) => ({
      summary: `No eviction is allowed by ${names}, so a drain would wait until that is mended.`,
      fix: "Mend the failing pods, or loosen the budget. `unhealthyPodEvictionPolicy: AlwaysAllow` frees only those that are not ready.",
    })),
    ...finding("pod-under-two-pdbs", "blocker", [...twice.values()], (names) => ({
      summary: `More than one PodDisruptionBudget selects pods of ${names}, and Kubernetes refuses to evict such a pod.`,
      fix: "Narrow the budgets' selectors.",
    })),
    ...finding("pdb-closed-now", "warning", passing, (names) => ({
      summary: `No eviction is allowed at present by ${names}. A drain waits for that to change.`,
      fix: "Let a rollout finish, or mend the pods that are not ready.",
    })),
    ...(await judgeOperated(subject, by("operated"))),
  ];
}

export const budgets: Check<Subject> = {
  about: "PodDisruptionBudgets",
  finds: {
    "pdb-blocks-drain":
      "A budget over a pod that must move cannot allow an eviction: by its spec, for failing pods, or since it guards a last Longhorn replica or a lone CloudNativePG instance.",
    "pod-under-two-pdbs": "A pod that must move is selected by more than one budget.",
    "pdb-closed-now": "A budget allows no eviction at present.",
    "pdb-held-by-operator": "Longhorn, Rook or CloudNativePG holds a budget at zero, and will open it.",
  },
  run,
};
