import type { Budget } from "../facts/budget.ts";
import type { NodeFacts } from "../facts/node.ts";
import type { Workload } from "../facts/workload.ts";
import type { Clock } from "../runtime/clock.ts";
import { inTurns } from "../runtime/turns.ts";
import type { KubeApi } from "./api.ts";
import { listNodes } from "./nodes.ts";
import { listBudgets, listWorkloads } from "./workloads.ts";

/** The cluster-wide lists that a run's lanes share. No answer is older than the call that asked for it. */
export interface ClusterView {
  nodes(): Promise<readonly NodeFacts[]>;
  workloads(): Promise<readonly Workload[]>;
  budgets(): Promise<readonly Budget[]>;
}

/** The rest after a list, for each item in it. So a run reads at most 1,000 objects a second of each kind. */
const REST_PER_ITEM_MS = 1;

/** All who ask while one list is under way, or resting, share the next. */
function shared<T>(read: () => Promise<T[]>, clock: Clock, signal: AbortSignal): () => Promise<readonly T[]> {
  let restUntil = 0;
  async function list(): Promise<T[]> {
    const items = await read();
    restUntil = clock.now() + items.length * REST_PER_ITEM_MS;
    return items;
  }
  return inTurns(list, async () => {
    if (restUntil > clock.now()) await clock.sleep(restUntil - clock.now(), signal);
  });
}

export const viewOf = (api: KubeApi, clock: Clock, signal: AbortSignal): ClusterView => ({
  nodes: shared(() => listNodes(api), clock, signal),
  workloads: shared(() => listWorkloads(api), clock, signal),
  budgets: shared(() => listBudgets(api), clock, signal),
});
