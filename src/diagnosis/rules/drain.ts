import type { Rule, Sign } from "../rule.ts";

const POD = [/pods?[/ ]"([\w.-]{1,253})"/, /pod\/([\w.-]{1,253}) (?:evicted|deleted)/];
const BUDGET_REFUSES = ["violate the pod", "is held by PodDisruptionBudget"];
const GAVE_UP = /Gave up|global timeout|did not complete|unable to drain|timed out/i;
const DRAINED: Sign[] = [
  { cues: [" evicted", " drained"], with: /(?:pod|node)[/ ]"?[\w.-]{1,253}"? (?:evicted|drained)/i },
  { cues: ["Drain successful", "Drain completed", "Evicted pod from Node"] },
];

export const DRAIN_RULES: Rule[] = [
  {
    kind: "drain-refused-local-storage",
    summary: "The drain will not evict pods with emptyDir volumes, whose data would be lost",
    fix: "If that data can go, allow it (--delete-emptydir-data for kubectl). Otherwise save it or move the pods first.",
    retry: "after-fix",
    names: { pod: [/(?:local storage|emptydir-data|local-data)[^:]{0,60}: ([\w./-]{1,253})/] },
    signs: [
      {
        cues: ["pods with local storage"],
        unless: /(?:warning: |; )deleting pods with local storage/i,
        with: /cannot delete|to override/i,
      },
    ],
  },
  {
    kind: "pdb-blocks-drain",
    summary: "A PodDisruptionBudget does not allow the eviction, so the node cannot be drained",
    fix: "See why it allows no disruption with `kubectl get pdb -A`: mend its unready pods, add a replica, or relax the budget. A storage or database operator releases its own once the data is safe elsewhere.",
    retry: "may-help",
    names: {
      PodDisruptionBudget: [
        /held by PodDisruptionBudget ([\w./-]{0,300}\w)/,
        /[Tt]he disruption budget ([\w.-]{1,253}) /,
      ],
      pod: POD,
    },
    signs: [
      { cues: BUDGET_REFUSES, with: GAVE_UP },
      { cues: ["more than one PodDisruptionBudget"] },
      { cues: ["global timeout reached"], with: /error when evicting pod/, unless: /retry in/ },
      { cues: ["drain did not complete within"], after: ["violate the pod"] },
      { cues: BUDGET_REFUSES, passing: true },
      { cues: ["The disruption budget"], with: /needs \d+ healthy/, passing: true },
    ],
    recovery: DRAINED,
  },
  {
    kind: "pod-stuck-terminating",
    summary: "A pod was evicted, but had not gone when the drain's time ran out",
    fix: "Look at the pod's finalizers, grace period and volumes, and at whether the node's kubelet is running. Force its deletion only when you know that its containers have stopped.",
    retry: "may-help",
    names: { pod: [...POD, /([\w.-]{1,63}\/[\w.-]{1,253}) is (?:still )?terminating/] },
    signs: [
      { cues: ["error when waiting for pod"], unless: /retry/ },
      { cues: ["error when waiting for pod", "waiting for evictions to complete"], passing: true },
      { cues: ["drain did not complete within"] },
      { cues: ["terminating", "to terminate"], with: /(?:Gave up|unable to drain).{0,600}terminat/ },
      { cues: ["deletionTimestamp set, but still not removed"], passing: true },
    ],
    recovery: DRAINED,
  },
];
