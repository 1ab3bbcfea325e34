import type { Overview } from "../../inspect/cluster.ts";
import type { ClusterStatus } from "../../runs/runs.ts";
import type { RunSummary } from "../../runs/view.ts";
import { counted } from "../../runtime/words.ts";
import { hasEnded } from "../../store/run-state.ts";
import type { WindowState } from "../../windows/weekly.ts";
import { type Content, content, context, listOf, notice, section } from "../blocks.ts";
import { type Command, LONGEST_COMMAND } from "../command.ts";
import { channelLink, code, joined, link, type Markup, md, name, upTo, when, withPeople } from "../text.ts";
import { windowText } from "./outline.ts";
import { STATES, some, versions, who } from "./words.ts";

/** The address of each run's card, by the run's id. */
export type Links = ReadonlyMap<number, string>;

const USAGE: [string, string][] = [
  ["<cluster> <version> [reason]", "Asks for an upgrade; 1.30 means the newest 1.30 patch"],
  ["plan <cluster> <version>", "Shows the plan and its risks, and starts nothing"],
  ["status [cluster]", "Shows the fleet, or one cluster"],
  ["history <cluster>", "Lists past runs"],
  ["rollback <cluster>", "Rolls back the last run, also one that succeeded"],
];

export function helpReply(slash: string, clusters: string[], { unknown }: Extract<Command, { verb: "help" }>): Content {
  const first = unknown
    ? md`There is no command or cluster named ${code(unknown.typed)}. Did you mean ${code(unknown.nearest)}?`
    : md`upkeel upgrades Kubernetes clusters.`;
  return content(
    first,
    section(first),
    section(...USAGE.map(([usage, meaning]) => md`${code(`${slash} ${usage}`)}\n${meaning}`)),
    context(md`Clusters: ${some(clusters, 20, name)}`, md`A command may have up to ${LONGEST_COMMAND} characters.`),
  );
}

export const refusalText = (explanation: string): Markup => md`⚠️ ${withPeople(1200, explanation)}`;

export function runLink(id: number, links: Links): Markup {
  const url = links.get(id);
  return url ? link(url, md`run ${id}`) : md`run ${id}`;
}

const runLine = (run: RunSummary, links: Links): Markup =>
  joined([md`${STATES[run.state].label}, ${versions(run)}`, runLink(run.id, links)]);

export function fleetReply(fleet: readonly ClusterStatus[], links: Links, slash: string): Content {
  const live = fleet.filter(({ run }) => run && !hasEnded(run.state));
  const idle = fleet.filter(({ run }) => !run || hasEnded(run.state));
  const failedFirst = live.toSorted((a, b) => Number(b.run?.state === "failed") - Number(a.run?.state === "failed"));
  const line = ({ cluster, run }: ClusterStatus) =>
    run
      ? md`${STATES[run.state].icon} *${name(cluster)}*: ${runLine(run, links)}`
      : md`▫️ *${name(cluster)}*: no run yet`;
  const summary = md`${counted(fleet.length, "cluster")}, ${counted(live.length, "run")} under way`;
  return content(
    summary,
    section(summary),
    section(listOf(failedFirst, line, 2800)),
    section(listOf(idle, line, 2800)),
    context(md`${code(`${slash} status <cluster>`)} asks a cluster for its versions and nodes.`),
  );
}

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

/** `seen` is what the cluster reported, or why it did not. */
export function clusterReply(
  { cluster, window, run }: ClusterStatus & { window: WindowState },
  seen: Overview | string,
  links: Links,
): Content {
  return content(
    md`Status of ${name(cluster)}`,
    section(md`*${name(cluster)}*`, ...(typeof seen === "string" ? [refusalText(seen)] : overviewLines(seen))),
    section(
      run ? md`*Last run:* ${STATES[run.state].icon} ${runLine(run, links)}` : md`*Last run:* none yet`,
      md`*Upgrades:* ${windowText(window)}`,
    ),
  );
}

export function historyReply(cluster: string, runs: readonly RunSummary[], links: Links): Content {
  if (runs.length === 0) return notice(md`${name(cluster)} has had no run yet.`);
  const entry = (run: RunSummary) =>
    section(
      md`${STATES[run.state].icon} ${runLine(run, links)}`,
      joined([when(run.requestedAt), who(run.requester), run.reason && upTo(150, run.reason)]),
    );
  const summary = md`The last ${runs.length === 1 ? "run" : counted(runs.length, "run")} of ${name(cluster)}`;
  return content(summary, section(md`*${summary}*`), ...runs.map(entry));
}

export function cardRefusedReply({ id, channel }: RunSummary, refusal: string, botUser: Markup): Content {
  const isOutside = refusal === "not_in_channel" || refusal === "channel_not_found";
  return notice(
    md`⚠️ Run ${id} is stored, but Slack refused its card in ${channelLink(channel)} (${code(refusal)}).`,
    isOutside
      ? md`Invite the bot there: type ${code("/invite")} and ${botUser}. The card then appears by itself.`
      : md`The card appears by itself once that is mended.`,
  );
}
