import { parseConfig } from "../config/load.ts";
import type { Journal } from "../engine/journal.ts";
import type { Cluster, OpenCluster } from "../inspect/cluster.ts";
import { clustersThrough } from "../inspect/open.ts";
import { type Clock, systemClock } from "../runtime/clock.ts";
import type { StageOptions } from "./demo.ts";
import { fleetAccess, type SimulatedCluster, simulateCluster } from "./fleet/fleet.ts";
import { type VirtualClock, virtualClock } from "./fleet/virtual-clock.ts";
import { BREAKS, configText, fleetSpecs, TOUR } from "./tour.ts";

export { TOUR };

/** Steps are timed on the fleet's fast clock, and shown beside times of day. So they are stored as people saw them pass. */
function inRealTime(journal: Journal, fleet: VirtualClock, real: Clock): Journal {
  const seenAt = new Map<number, number>();
  function convert(time: number): number {
    const seen = seenAt.get(time) ?? real.now();
    seenAt.set(time, seen);
    return seen;
  }
  return {
    confirmLease: () => fleet.during(journal.confirmLease()),
    record(id, { startedAt, finishedAt, ...record }) {
      const times = { startedAt: convert(startedAt), finishedAt: finishedAt && convert(finishedAt) };
      return fleet.during(journal.record(id, { ...record, ...times }));
    },
  };
}

const SWAP_IS_ON =
  '"command failed" err="failed to run Kubelet: running with swap on is not supported, please disable swap! or set --fail-swap-on flag to false"';

/** Each new upgrade meets the fault, and someone mends it as soon as the run has failed. */
const withFault = (cluster: Cluster, { faults }: SimulatedCluster): Cluster => ({
  ...cluster,
  async carryOut(work) {
    if (work.plan.purpose === "upgrade" && !work.progress.size) faults.breakKubelet(BREAKS, work.plan.to, SWAP_IS_ON);
    const outcome = await cluster.carryOut(work);
    if (outcome.result === "failed") faults.mendKubelet(BREAKS);
    return outcome;
  },
});

/** The demo's clusters. Their time passes `speed` times as fast, and only while something waits on them. */
export function scenario(speed = 7.5): Pick<StageOptions, "config" | "openCluster" | "suggestions"> {
  const clock = virtualClock({
    start: systemClock.now(),
    pace: (jump, ms) => (ms < speed ? setImmediate(jump) : setTimeout(jump, ms / speed)),
  });
  const fleet = Object.fromEntries(
    Object.entries(fleetSpecs()).map(([id, spec]) => [id, simulateCluster({ id, ...spec }, clock)]),
  );
  const open = clustersThrough({ clock, openAccess: fleetAccess(fleet), whereabouts: {} });
  const openCluster: OpenCluster = (config) => {
    const faulty = config.name === "staging" && fleet.staging;
    const cluster = faulty ? withFault(open(config), faulty) : open(config);
    return {
      ...cluster,
      carryOut: (work) => cluster.carryOut({ ...work, journal: inRealTime(work.journal, clock, systemClock) }),
    };
  };
  const config = parseConfig(configText(systemClock.now()), { file: "upkeel.yaml", home: "/" });
  return { config, openCluster, suggestions: TOUR.map(([command]) => command) };
}
