import type { ClusterConfig } from "../config/config.ts";
import type { ClusterFacts } from "../facts/cluster.ts";
import { isEvictable, type Pod } from "../facts/pod.ts";
import type { KubeApi } from "../kube/api.ts";
import { stepsOf } from "../planning/plan.ts";
import { type Execution, isDone } from "../planning/progress.ts";

/** A cluster, and what is still to be done to it. */
export interface Prospect extends Execution {
  facts: ClusterFacts;
  /** The nodes that are still to be drained, and the pods that this will evict. */
  drained: ReadonlySet<string>;
  evicted: Pod[];
}

/** What the checks that all distributions share are given. */
export interface Subject extends Prospect {
  config: ClusterConfig;
  /** For what only one check reads. */
  api: KubeApi;
  /** Each API server by itself, by node. */
  apiServers: ReadonlyMap<string, KubeApi>;
}

export function prospectOf(facts: ClusterFacts, { plan, progress }: Execution): Prospect {
  const left = stepsOf(plan).filter((step) => !isDone(progress, step));
  const drained = new Set(left.flatMap((step) => (step.kind === "drain" ? [step.target] : (step.replaces ?? []))));
  const evicted = facts.pods.filter((pod) => isEvictable(pod) && !pod.terminating && drained.has(pod.node ?? ""));
  return { facts, plan, progress, drained, evicted };
}
