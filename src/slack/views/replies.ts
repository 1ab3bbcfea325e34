import type { RunSummary } from "../../runs/view.ts";
import { counted } from "../../runtime/words.ts";
import { type Content, content, notice, section } from "../blocks.ts";
import { channelLink, code, joined, link, type Markup, md, name, upTo, when, withPeople } from "../text.ts";
import { STATES, versions, who } from "./words.ts";

/** The address of each card, by its run's or ticket's id. */
export type Links = ReadonlyMap<number, string>;

export const refusalText = (explanation: string): Markup => md`⚠️ ${withPeople(1200, explanation)}`;

export function runLink(id: number, links: Links, noun = "run"): Markup {
  const url = links.get(id);
  return url ? link(url, md`${noun} ${id}`) : md`${noun} ${id}`;
}

export const runLine = (run: RunSummary, links: Links): Markup =>
  joined([md`${STATES[run.state].label}, ${versions(run)}`, runLink(run.id, links)]);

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

export function cardRefusedReply(subject: Markup, channel: string, refusal: string, botUser: Markup): Content {
  const isOutside = refusal === "not_in_channel" || refusal === "channel_not_found";
  return notice(
    md`⚠️ ${subject} is stored, but Slack refused its card in ${channelLink(channel)} (${code(refusal)}).`,
    isOutside
      ? md`Invite the bot there: type ${code("/invite")} and ${botUser}. The card then appears by itself.`
      : md`The card appears by itself once that is mended.`,
  );
}
