import { blockersOf } from "../../checks/finding.ts";
import { findCluster } from "../../config/find-cluster.ts";
import { loadConfig } from "../../config/load.ts";
import { parseWanted, type WantedVersion } from "../../facts/version.ts";
import type { Cluster, Inspection } from "../../inspect/cluster.ts";
import { timetableOf, windowIn } from "../../runs/calendar.ts";
import { withCluster } from "../../runs/context.ts";
import { previewOf } from "../../runs/outline.ts";
import type { Preview } from "../../runs/view.ts";
import { describePreview } from "../describe.ts";
import { logOf } from "../log.ts";
import { type Options, print, report, type Terminal } from "../terminal.ts";

export function reportPreview(terminal: Terminal, options: Options, preview: Preview): void {
  const { plan, phases: _, ...outline } = preview;
  report(terminal, options, { ...outline, stages: plan.stages }, describePreview(preview));
}

/** A dry start leaves files on the nodes until it ends, so the first Ctrl-C lets it get there. */
async function dryStart(terminal: Terminal, cluster: Cluster, wanted: WantedVersion): Promise<Inspection> {
  const { signals, stderr } = terminal;
  const warn = () => print(stderr, ["Finishing, to remove what was staged. Press Ctrl-C again to leave it there."]);
  const log = logOf(terminal, "silent");
  signals.once("SIGINT", warn);
  return cluster.dryStart(wanted, log).finally(() => signals.off("SIGINT", warn));
}

export async function plan(
  terminal: Terminal,
  options: Options & { dryStart?: boolean },
  name: string,
  version: string,
): Promise<number> {
  const config = findCluster(await loadConfig(options.config, terminal.env), name);
  const wanted = parseWanted(version);
  const openCluster = await terminal.clusterOpener();
  const inspection = await withCluster(openCluster(config), (cluster) =>
    options.dryStart ? dryStart(terminal, cluster, wanted) : cluster.inspect(wanted),
  );
  const now = terminal.clock.now();
  reportPreview(terminal, options, previewOf(inspection, windowIn(timetableOf(config, []), now), now));
  return blockersOf(inspection.findings).length ? 1 : 0;
}
