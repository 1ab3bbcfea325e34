import { lossOf, podName } from "../facts/pod.ts";
import { counted, listed } from "../runtime/words.ts";
import type { Check, Subject } from "./check.ts";
import { finding } from "./finding.ts";

/** The losses that an approval of this plan accepts. A bare pod's is one only where the config allows it. */
export function lossesOf({ evicted, plan }: Subject): string[] {
  const lost = evicted.filter((pod) => pod.owner || plan.rules.deleteBarePods);
  return [...new Set(lost.flatMap((pod) => lossOf(pod) ?? []))];
}

export const losses: Check = ({ evicted, plan }) => {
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
};
