import { blockersOf } from "../../checks/finding.ts";
import { findCluster } from "../../config/find-cluster.ts";
import { loadConfig } from "../../config/load.ts";
import { parseWanted } from "../../facts/version.ts";
import { withCluster } from "../../runs/context.ts";
import { previewOf } from "../../runs/outline.ts";
import type { Preview } from "../../runs/view.ts";
import { windowAt } from "../../windows/weekly.ts";
import { describePreview } from "../describe.ts";
import { type Options, report, type Terminal } from "../terminal.ts";

export function reportPreview(terminal: Terminal, options: Options, preview: Preview): void {
  const { plan, phases: _, ...outline } = preview;
  report(terminal, options, { ...outline, stages: plan.stages }, describePreview(preview));
}

export async function plan(terminal: Terminal, options: Options, name: string, version: string): Promise<number> {
  const config = findCluster(await loadConfig(options.config, terminal.env), name);
  const wanted = parseWanted(version);
  const openCluster = await terminal.clusterOpener();
  const inspection = await withCluster(openCluster(config), (cluster) => cluster.inspect(wanted));
  reportPreview(terminal, options, previewOf(inspection, windowAt(config.windows, terminal.clock.now())));
  return blockersOf(inspection.findings).length ? 1 : 0;
}
