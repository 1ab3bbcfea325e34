import type { Distribution } from "./distribution.ts";
import type { Entry } from "./history.ts";
import type { Machine } from "./machine.ts";
import type { Store } from "./store.ts";
import type { Timeline } from "./timeline.ts";

/** All that there is of one simulated cluster. */
export interface World {
  id: string;
  distribution: Distribution;
  time: Timeline;
  machines: Map<string, Machine>;
  /** What the API serves: the data of the last etcd members to have had a quorum. */
  store: Store;
  /** The names of etcd's members. */
  members: string[];
  /** Data unpacked from a snapshot, by its cluster token. */
  unpacked: Map<string, Store>;
  pageSize: number;
  lastPid: number;
  history: Entry[];
  /** Faults: no API server answers, or those of one version exit. */
  apiAway: boolean;
  brokenApiServer?: string;
}
