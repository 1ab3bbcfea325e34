import type { ClusterFacts } from "../facts/cluster.ts";
import { isEvictable, type Pod } from "../facts/pod.ts";
import { stepsOf } from "../planning/plan.ts";
import { type Execution, isDone } from "../planning/progress.ts";
import type { Finding } from "./finding.ts";

/** A cluster, and what is still to be done to it. */
export interface Subject extends Execution {
  facts: ClusterFacts;
  /** The pods that the drains still to come will evict. */
  evicted: Pod[];
}

export type Check = (subject: Subject) => Finding[];

export function subjectOf(facts: ClusterFacts, { plan, progress }: Execution): Subject {
  const drains = stepsOf(plan).filter((step) => step.kind === "drain" && !isDone(progress, step));
  const drained = new Set(drains.map(({ target }) => target));
  const evicted = facts.pods.filter((pod) => isEvictable(pod) && !pod.terminating && drained.has(pod.node ?? ""));
  return { facts, plan, progress, evicted };
}
