import { lossOf, podName } from "../facts/pod.ts";
import { counted, listed } from "../runtime/words.ts";
import type { Check } from "./check.ts";
import { type Finding, finding } from "./finding.ts";
import type { Prospect } from "./subject.ts";

/** The losses that an approval of this plan accepts. A bare pod's is one only where the config allows it. */
export function lossesOf({ evicted, plan }: Prospect): string[] {
  const lost = evicted.filter((pod) => pod.owner || plan.rules.deleteBarePods);
  return [...new Set(lost.flatMap((pod) => lossOf(pod) ?? []))];
}

export function describeLosses({ evicted, plan }: Prospect): Finding[] {
  const bare = evicted.filter((pod) => !pod.owner).map(podName);
  const scratch = evicted.filter((pod) => pod.owner && pod.emptyDir);
  const owners = [...new Set(scratch.map((pod) => `${pod.namespace}/${pod.owner?.name}`))];
  return [
    ...finding("bare-pods", plan.rules.deleteBarePods ? "warning" : "blocker", bare, (names) => ({
      summary: `Nothing would recreate ${counted(bare.length, "pod")} after a drain: ${names}.`,
      fix: plan.rules.deleteBarePods
        ? "Approving accepts that they are deleted."
        : "Delete them or give them a controller, or set `deleteBarePods: true`.",
    })),
    ...finding("drain-refused-local-storage", "warning", owners, () => ({
      summary: `Drains will lose the emptyDir data of ${counted(scratch.length, "pod")}: ${listed(owners)}.`,
      fix: "Approving accepts this.",
    })),
  ];
}

export const losses: Check<Prospect> = {
  about: "what drains would lose",
  finds: {
    "bare-pods": "A pod that must move has no controller. A blocker, unless `deleteBarePods` is set.",
    "drain-refused-local-storage": "Pods that must move have emptyDir data. The approval accepts its loss.",
  },
  run: describeLosses,
};
