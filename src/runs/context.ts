import type { ClusterConfig, Config } from "../config/config.ts";
import type { Cluster, OpenCluster } from "../inspect/cluster.ts";
import type { Clock } from "../runtime/clock.ts";
import { UpkeelError } from "../runtime/errors.ts";
import type { Log } from "../runtime/log.ts";
import type { Database } from "../store/database.ts";
import type { WindowState } from "../windows/weekly.ts";
import type { GroupLookup } from "./runs.ts";

export interface Dependencies {
  config: Config;
  database: Database;
  openCluster: OpenCluster;
  groupMembers: GroupLookup;
  clock: Clock;
  log: Log;
}

export interface Context extends Dependencies {
  windowOf(cluster: string): WindowState;
  /** Called once a change to the run is committed. */
  changed(runId: number): void;
}

export type Reading = Pick<Context, "config" | "database" | "windowOf">;

/** A run outlives the configuration that it began under. */
export function configOf({ config }: Context, cluster: string): ClusterConfig {
  const found = config.clusters[cluster];
  if (found) return found;
  throw new UpkeelError("unknown-cluster", `The cluster ${cluster} is no longer in upkeel.yaml.`, {
    fix: `Put it back and restart upkeel, or end its run with \`upkeel abandon ${cluster}\` or \`upkeel cancel ${cluster}\`.`,
  });
}

export async function withCluster<T>(cluster: Cluster, use: (cluster: Cluster) => Promise<T>): Promise<T> {
  try {
    return await use(cluster);
  } finally {
    cluster.close();
  }
}
