import type { Config } from "../../config/config.ts";
import { type Content, content, context, section } from "../blocks.ts";
import { LONGEST_COMMAND } from "../command.ts";
import { code, md, name } from "../text.ts";
import type { Command } from "../verbs.ts";
import { some } from "./words.ts";

const USAGE: Record<string, [string, string][]> = {
  Upgrade: [
    ["", "Opens a form to ask with"],
    ["<cluster> <version> [reason]", "Asks for an upgrade; 1.30 means the newest 1.30 patch"],
    ["<group> patch [reason]", "Asks for the newest patch on each cluster of a group, ring by ring"],
    ["rollback <cluster>", "Rolls back the last run, also one that succeeded"],
  ],
  Look: [
    ["plan <cluster> <version>", "Shows the plan and its risks, and starts nothing"],
    ["status [cluster]", "Shows the fleet and what waits for you, or one cluster"],
    ["history <cluster>", "Lists past runs"],
    ["windows <cluster>", "Lists the next change windows and freezes"],
  ],
  "Windows and freezes": [
    ["window <cluster> <when> <duration> <reason>", "Asks for a one-off window: `now 2h`, `sat 02:00 4h`"],
    ["freeze <cluster> <until> <reason>", "Holds upgrades at once: `3d`, `until monday`"],
    ["unfreeze <cluster> [reason]", "Lifts such a freeze"],
  ],
};

export function helpReply(
  { slack, clusters, groups }: Config,
  { unknown }: Extract<Command, { verb: "help" }>,
): Content {
  const first = unknown
    ? md`There is no command or cluster named ${code(unknown.typed)}. Did you mean ${code(unknown.nearest)}?`
    : md`upkeel upgrades Kubernetes clusters.`;
  const line = ([usage, meaning]: [string, string]) => md`${code(`${slack.command} ${usage}`.trim())}\n${meaning}`;
  const groupNames = Object.keys(groups);
  return content(
    first,
    section(first),
    ...Object.entries(USAGE).map(([title, usages]) => section(md`*${title}*`, ...usages.map(line))),
    context(
      md`Clusters: ${some(Object.keys(clusters), 20, name)}`,
      groupNames.length > 0 && md`Groups: ${some(groupNames, 10, name)}`,
      md`A command may have up to ${LONGEST_COMMAND} characters.`,
    ),
  );
}
