import type { ClusterConfig, Config } from "../config/config.ts";
import type { Cluster, OpenCluster } from "../inspect/cluster.ts";
import type { Clock } from "../runtime/clock.ts";
import { UpkeelError } from "../runtime/errors.ts";
import type { Log } from "../runtime/log.ts";
import type { Database } from "../store/database.ts";
import type { GroupLookup, NameLookup } from "./runs.ts";
import type { Outlook, Scheduled } from "./window-cache.ts";

export interface Dependencies {
  /** Its keys may be replaced at any time, so nothing under them is kept. */
  config: Config;
  database: Database;
  openCluster: OpenCluster;
  groupMembers: GroupLookup;
  nameOf?: NameLookup;
  /** Holds the paging webhook's URL. */
  env?: Readonly<Record<string, string | undefined>>;
  clock: Clock;
  log: Log;
}

export interface Context extends Dependencies {
  outlookOf(subject: Scheduled): Outlook;
  /** Called once a change to the run or the ticket is committed. */
  changed(runId: number): void;
}

export type Reading = Pick<Context, "config" | "database" | "clock" | "outlookOf">;

/** A run outlives the configuration that it began under. */
export function configOf({ config }: Context, cluster: string): ClusterConfig {
  const found = config.clusters[cluster];
  if (found) return found;
  throw new UpkeelError("unknown-cluster", `The cluster ${cluster} is no longer in upkeel.yaml.`, {
    fix: `Put it back, or end its run with \`upkeel abandon ${cluster}\` or \`upkeel cancel ${cluster}\`.`,
  });
}

/** A cluster that has left upkeel.yaml is paged for by the file's own webhook. */
export const pagingVariable = ({ config }: Context, cluster: string): string | undefined =>
  (config.clusters[cluster] ?? config).paging?.urlEnv;

export async function withCluster<T>(cluster: Cluster, use: (cluster: Cluster) => Promise<T>): Promise<T> {
  try {
    return await use(cluster);
  } finally {
    cluster.close();
  }
}
