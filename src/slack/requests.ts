import { minorOf } from "../facts/version.ts";
import type { Target } from "../runs/runs.ts";
import type { Content } from "./blocks.ts";
import { whereTheCardIs } from "./cards.ts";
import type { Desk } from "./exchange.ts";
import { code, md, present } from "./text.ts";
import { type Command, RELATIVE } from "./verbs.ts";
import { groupBlockedReply } from "./views/group.ts";
import { planReply } from "./views/outline.ts";

export interface SlackActor {
  via: "slack";
  id: string;
  channel: string;
}

async function targetOf({ runs }: Desk, { cluster, version }: Target, actor: SlackActor): Promise<Target> {
  if (!RELATIVE.has(version)) return { cluster, version };
  const minor = minorOf((await runs.overview(cluster, actor)).version);
  return { cluster, version: `1.${version === "minor" ? minor + 1 : minor}` };
}

export async function plan(desk: Desk, asked: Target, actor: SlackActor): Promise<Content[]> {
  const preview = await desk.runs.preview(await targetOf(desk, asked, actor), actor);
  const command = code(`${desk.config.slack.command} ${preview.cluster} ${preview.to}`);
  return planReply(preview, md`Only a plan: nothing was requested. ${command} asks for it.`);
}

/** Returns what the person is to be told beside the card, which may be nothing. */
export async function request(
  desk: Desk,
  asked: Extract<Command, { verb: "upgrade" | "group" }>,
  actor: SlackActor,
): Promise<Content[]> {
  const { reason } = asked;
  if (asked.verb === "group") {
    const result = await desk.runs.requestGroup({ group: asked.group, reason }, actor);
    if ("blocked" in result) return [groupBlockedReply(asked.group, result.blocked, desk.config.slack.command)];
    return present([await whereTheCardIs(desk, result.ticket, actor.channel)]);
  }
  const result = await desk.runs.request({ ...(await targetOf(desk, asked, actor)), reason }, actor);
  if ("run" in result) return present([await whereTheCardIs(desk, result.run, actor.channel)]);
  const verdict = md`⛔ *Blocked, so nothing was requested.* Mend each ⛔ that cannot be accepted, and ask again.`;
  return planReply(result.blocked, verdict, true);
}
