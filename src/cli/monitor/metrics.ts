import { collectDefaultMetrics, Gauge, Registry } from "prom-client";
import type { LiveConfig } from "../../config/live.ts";
import type { Counts } from "../../runs/control.ts";
import { SECOND } from "../../runtime/clock.ts";

export interface Sources {
  live: LiveConfig;
  slackConnected(): boolean;
  /** Undefined while the database does not answer. */
  counts(): Promise<Counts | undefined>;
}

const COUNTED: [key: Exclude<keyof Counts, "runs">, name: string, help: string][] = [
  ["failures", "step_failures", "Failures of steps since the database was made, retried ones too."],
  ["ticketsWaiting", "requests_waiting", "One-off windows and group upgrades that need approval."],
  ["frozenClusters", "clusters_frozen", "Clusters under a freeze."],
  ["unreachableClusters", "clusters_unreachable", "Clusters that did not answer the last look at them."],
  ["pagesUndelivered", "pages_undelivered", "Calls to the paging webhook that have yet to get through."],
  ["slackBacklog", "slack_backlog", "Cards that Slack does not yet show as they are."],
];

type Sample = [labels: { state?: string }, value: number];

export function createMetrics({ live, slackConnected, counts }: Sources): Registry {
  const registry = new Registry();
  collectDefaultMetrics({ register: registry });

  /** A value that is not known has no sample, so that it cannot pass for zero. */
  function gauge(name: string, help: string, read: () => Sample[] | Promise<Sample[]>): void {
    new Gauge({
      name: `upkeel_${name}`,
      help,
      labelNames: ["state"],
      registers: [registry],
      async collect() {
        const samples = await read();
        this.reset();
        for (const [labels, value] of samples) this.set(labels, value);
      },
    });
  }
  const only = (value: number | boolean | undefined): Sample[] => (value === undefined ? [] : [[{}, Number(value)]]);

  const { state, config } = live;
  gauge("config_valid", "0 while upkeel.yaml has a fault, and the last good one is in use.", () => only(!state.fault));
  gauge("config_loaded_timestamp_seconds", "When upkeel.yaml last loaded.", () => only(state.loadedAt / SECOND));
  gauge("clusters", "Clusters in the configuration in use.", () => only(Object.keys(config.clusters).length));
  gauge("slack_connected", "1 while this replica has a socket to Slack.", () => only(slackConnected()));
  gauge("database_up", "1 while the database answers this replica.", async () => only(!!(await counts())));
  gauge("runs", "Runs in each state. Ended runs count since the database was made.", async () =>
    Object.entries((await counts())?.runs ?? {}).map(([state, count]) => [{ state }, count]),
  );
  for (const [key, name, help] of COUNTED) gauge(name, help, async () => only((await counts())?.[key]));
  return registry;
}
