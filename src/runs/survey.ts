import { compareVersions } from "../facts/version.ts";
import type { Overview } from "../inspect/cluster.ts";
import { MINUTE } from "../runtime/clock.ts";
import { explain } from "../runtime/errors.ts";
import { claimObservation, observationsOf, saveProblem, saveSeen } from "../store/observations.ts";
import { type Context, withCluster } from "./context.ts";

export const LOOK_AGAIN_AFTER = 30 * MINUTE;
const CLUSTERS_AT_A_TIME = 5;

export async function noteOverview({ database, clock }: Context, cluster: string, overview: Overview): Promise<void> {
  const { version, distribution, newestPatch, nodes } = overview;
  const at = clock.now();
  const last = (await observationsOf(database, [cluster])).get(cluster)?.seen;
  const isWhole = nodes.every((node) => node.version && compareVersions(node.version, version) === 0);
  const wholeSince = isWhole ? ((last?.version === version ? last.wholeSince : undefined) ?? at) : undefined;
  const notWholeBefore = last?.version === version ? last.notWholeAt : last?.at;
  const notReady = nodes.filter(({ ready }) => !ready).length;
  await saveSeen(database, cluster, {
    at,
    version,
    distribution,
    newestPatch,
    nodes: nodes.length,
    notReady,
    wholeSince,
    notWholeAt: isWhole ? notWholeBefore : at,
  });
}

/** Looks at a few of the clusters whose observations are oldest, one after another. */
export async function survey(context: Context, stopping: AbortSignal): Promise<void> {
  const { database, clock } = context;
  for (let looked = 0; looked < CLUSTERS_AT_A_TIME && !stopping.aborted; looked++) {
    const { clusters } = context.config;
    const name = await claimObservation(database, Object.keys(clusters), clock.now(), clock.now() - LOOK_AGAIN_AFTER);
    const config = name && clusters[name];
    if (!config) return;
    const cluster = context.openCluster(config);
    const close = () => cluster.close();
    stopping.addEventListener("abort", close);
    try {
      const overview = await withCluster(cluster, () => cluster.overview());
      if (!stopping.aborted) await noteOverview(context, name, overview);
    } catch (error) {
      if (!stopping.aborted) await saveProblem(database, name, explain(error));
    } finally {
      stopping.removeEventListener("abort", close);
    }
  }
}
