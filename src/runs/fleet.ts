import { isOlder } from "../facts/version.ts";
import { storedCounts } from "../store/audit.ts";
import { observationsOf, type Seen } from "../store/observations.ts";
import { foremostRuns } from "../store/runs.ts";
import { exceptionsByCluster } from "../store/tickets.ts";
import type { Reading } from "./context.ts";
import type { ClusterStatus, Counts } from "./control.ts";
import { endOfLife } from "./end-of-life.ts";
import { summaryOf } from "./read-view.ts";

function seenView(
  { at, version, distribution, newestPatch, nodes, notReady }: Seen,
  now: number,
): ClusterStatus["seen"] {
  const newerPatch = newestPatch && isOlder(version, newestPatch) ? newestPatch : undefined;
  return { at, version, distribution, newerPatch, nodes, notReady, endOfLife: endOfLife(version, now) };
}

/** Three queries, however many clusters there are. */
export async function fleetStatus(context: Reading, names: readonly string[]): Promise<ClusterStatus[]> {
  const { database, clock } = context;
  const runs = new Map((await foremostRuns(database, names)).map((run) => [run.cluster, summaryOf(run)]));
  const exceptions = await exceptionsByCluster(database, names);
  const observations = await observationsOf(database, names);
  return names.map((cluster) => {
    const { seen, problem } = observations.get(cluster) ?? {};
    return {
      cluster,
      run: runs.get(cluster),
      window: context.outlookOf({ cluster, exceptions: exceptions.get(cluster) ?? [] }).window,
      seen: seen ? seenView(seen, clock.now()) : undefined,
      unreachable: problem ?? undefined,
    };
  });
}

export async function fleetCounts(context: Reading): Promise<Counts> {
  const fleet = await fleetStatus(context, Object.keys(context.config.clusters));
  return {
    ...(await storedCounts(context.database)),
    frozenClusters: fleet.filter(({ window }) => window.freeze).length,
    unreachableClusters: fleet.filter(({ unreachable }) => unreachable).length,
  };
}
