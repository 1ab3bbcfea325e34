import type { Budget } from "./budget.ts";
import type { NodeFacts } from "./node.ts";
import type { Pod } from "./pod.ts";
import type { Workload } from "./workload.ts";

/** What the API says of a cluster, whatever its distribution. */
export interface ClusterFacts {
  id: string;
  nodes: NodeFacts[];
  pods: Pod[];
  budgets: Budget[];
  workloads: Workload[];
  /** The key of the run that holds it. */
  lockedBy?: string;
}
