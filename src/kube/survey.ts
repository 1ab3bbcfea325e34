import type { ClusterFacts } from "../facts/cluster.ts";
import type { KubeApi } from "./api.ts";
import { findLock } from "./leases.ts";
import { listNodes } from "./nodes.ts";
import { listPods } from "./pods.ts";
import { clusterId } from "./system.ts";
import { listBudgets, listWorkloads } from "./workloads.ts";

export async function survey(api: KubeApi): Promise<ClusterFacts> {
  const [id, nodes, pods, budgets, workloads, lock] = await Promise.all([
    clusterId(api),
    listNodes(api),
    listPods(api),
    listBudgets(api),
    listWorkloads(api),
    findLock(api),
  ]);
  return { id, nodes, pods, budgets, workloads, lockedBy: lock?.holder };
}
