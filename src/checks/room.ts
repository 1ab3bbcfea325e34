import { budgetName } from "../facts/budget.ts";
import type { Stranded } from "../facts/capacity.ts";
import type { ClusterFacts } from "../facts/cluster.ts";
import { type Cover, coversOf } from "../facts/cover.ts";
import { append } from "../facts/labels.ts";
import { ownerKey, type Pod } from "../facts/pod.ts";
import { isStorageDaemon, operatorOf } from "../facts/storage.ts";
import { counted } from "../runtime/words.ts";
import type { Check } from "./check.ts";
import { type Concerned, type Finding, finding } from "./finding.ts";
import { simulatedDrains } from "./simulated-drains.ts";
import type { Subject } from "./subject.ts";

const AUTOSCALER = /\/(cluster-autoscaler|karpenter\/controller)[:@-]/;

/** One line for each workload. */
const byWorkload = (stranded: readonly Stranded[]): string[] => [
  ...new Map(stranded.map(({ pod, why }) => [ownerKey(pod), `${ownerKey(pod)} (on ${pod.node}: ${why})`])).values(),
];

/**
 * A pod without a place is Pending until its node returns, and holds up nothing. But if a node has more of them than
 * their budget can spare, the last is never evicted, and the node never returns.
 */
function deadlocks(facts: ClusterFacts, stranded: readonly Stranded[]): Concerned[] {
  const covers = stranded.length ? coversOf(facts) : new Map<Pod, Cover[]>();
  const held = new Map<Cover, Map<string | undefined, Stranded[]>>();
  for (const one of stranded) {
    for (const cover of covers.get(one.pod) ?? []) {
      // One that can spare none is judged as a budget.
      if (cover.spare <= 0 || operatorOf(cover.budget)) continue;
      const byNode = held.get(cover) ?? new Map<string | undefined, Stranded[]>();
      append(byNode, one.pod.node, one);
      held.set(cover, byNode);
    }
  }
  return [...held].flatMap(([{ budget, spare }, byNode]) => {
    const [node, pods] = [...byNode].find(([, pods]) => pods.length > spare) ?? [];
    const name = budgetName(budget);
    return pods ? { name, text: `${name} spares ${spare} of the ${pods.length} on ${node} (${pods[0]?.why})` } : [];
  });
}

function singles({ facts, evicted }: Subject): string[] {
  const single = new Set(facts.workloads.filter(({ desired }) => desired === 1).map(({ key }) => key));
  const serving = evicted.filter((pod) => pod.ready && !isStorageDaemon(pod));
  return [...new Set(serving.map(ownerKey))].filter((key) => single.has(key));
}

async function run(subject: Subject): Promise<Finding[]> {
  const { facts, plan } = subject;
  const drains = await simulatedDrains(subject);
  const served = (all: Map<Pod, Stranded>): Stranded[] => [...all.values()].filter(({ pod }) => pod.ready);
  const [alone, together, lone] = [served(drains.alone), served(drains.together), singles(subject)];
  const scaler = facts.workloads.find(({ image, ready }) => ready > 0 && AUTOSCALER.test(image));
  const lowest = facts.pods.reduce((least, { needs }) => Math.min(least, Math.max(0, needs.priority)), Infinity);
  const certain = alone.filter(({ pod, forRoom }) => !forRoom || (!scaler && pod.needs.priority <= lowest));
  const unless = scaler ? `, unless ${scaler.name} adds a node` : "";
  return [
    ...finding("pdb-blocks-drain", "judgement", deadlocks(facts, certain), (names) => ({
      summary: `A drain would never end, since evicted pods would have nowhere to go and their budget would then hold the rest: ${names}.`,
      fix: "Add a node that can take them, spread them over more nodes, or loosen the budget.",
    })),
    ...finding("pods-cannot-move", "warning", byWorkload(alone), (names) => ({
      summary: `${counted(alone.length, "pod")} would be Pending until the drained node returns${unless}: ${names}.`,
      fix: "Add a node that can take them, or expect them to be down for their node's upgrade.",
    })),
    ...finding("too-many-nodes-out", "warning", byWorkload(together), (names) => ({
      summary: `With up to ${plan.rules.maxUnavailable} workers out at once, ${counted(together.length, "pod")} that could otherwise move would be Pending${unless}: ${names}.`,
      fix: "Lower `maxUnavailable`, or add nodes.",
    })),
    ...finding("single-replicas", "warning", lone, (names) => ({
      summary: `${counted(lone.length, "workload")} with one replica will be down while it moves: ${names}.`,
      fix: "Add a replica to any that must stay up.",
    })),
  ];
}

export const room: Check<Subject> = {
  about: "where drained pods would go",
  finds: {
    "pdb-blocks-drain": "A node has more pods with nowhere to go than their budget can spare.",
    "pods-cannot-move": "No other node would take a pod, for its requests, ports, tolerations, affinity or volume.",
    "too-many-nodes-out": "Pods would have nowhere to go only because several workers are out at once.",
    "single-replicas": "A Deployment or StatefulSet that must move has one replica.",
  },
  run,
};
