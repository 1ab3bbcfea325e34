import type { Overview } from "../../inspect/cluster.ts";
import type { ClusterStatus } from "../../runs/control.ts";
import { type Content, content, section } from "../blocks.ts";
import { type Markup, md, name, when } from "../text.ts";
import { endOfLife } from "./fleet-status.ts";
import { type Links, refusalText, runLine } from "./replies.ts";
import { freezeLine, windowText } from "./timing.ts";
import { STATES, some } from "./words.ts";

function overviewLines({ version, nodes }: Overview): (Markup | false)[] {
  const counts = new Map<string, number>();
  for (const node of nodes) counts.set(node.version, (counts.get(node.version) ?? 0) + 1);
  const named = (label: string, chosen: Overview["nodes"]) =>
    chosen.length > 0 && md`*${label}:* ${some(chosen, 8, (node) => name(node.name))}`;
  return [
    md`*API server:* ${name(version)}`,
    md`*Nodes:* ${some([...counts], 6, ([each, count]) => md`${count} on ${name(each)}`)}`,
    named(
      "Not ready",
      nodes.filter(({ ready }) => !ready),
    ),
    named(
      "Cordoned",
      nodes.filter(({ cordoned }) => cordoned),
    ),
  ];
}

/** `now` is what the cluster has just reported, or why it did not. */
export function clusterReply(
  { cluster, window, run, seen }: ClusterStatus,
  now: Overview | string,
  links: Links,
): Content {
  return content(
    md`Status of ${name(cluster)}`,
    section(
      md`*${name(cluster)}*`,
      ...(typeof now === "string"
        ? [refusalText(now), seen && md`*Last seen:* ${when(seen.at)}, on ${name(seen.version)}`]
        : overviewLines(now)),
      seen?.newerPatch && md`*Newer patch:* ${name(seen.newerPatch)}`,
      seen?.endOfLife && md`*Upstream:* ${endOfLife(seen.endOfLife)}`,
    ),
    section(
      run ? md`*Last run:* ${STATES[run.state].icon} ${runLine(run, links)}` : md`*Last run:* none yet`,
      window.freeze && freezeLine(window.freeze),
      md`*Upgrades:* ${windowText(window)}`,
    ),
  );
}
