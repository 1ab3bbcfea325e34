import type { App } from "@slack/bolt";
import { z } from "zod";
import type { Actor } from "../runs/runs.ts";
import type { RunSummary } from "../runs/view.ts";
import { MINUTE } from "../runtime/clock.ts";
import { UpkeelError } from "../runtime/errors.ts";
import { cardsOf, refusalFor } from "../store/messages.ts";
import { type Content, notice } from "./blocks.ts";
import { type Command, parseCommand } from "./command.ts";
import { type Desk, explained, refusal, requireMember, responder } from "./exchange.ts";
import { openRollback } from "./rollback.ts";
import { channelLink, code, md, mention, name } from "./text.ts";
import { planReply } from "./views/outline.ts";
import {
  cardRefusedReply,
  clusterReply,
  fleetReply,
  helpReply,
  historyReply,
  type Links,
  runLink,
} from "./views/replies.ts";

const HISTORY_LENGTH = 10;
const LOOK_FOR_CARD_EVERY = 500;

const slashSchema = z.object({
  text: z.string().default(""),
  team_id: z.string(),
  user_id: z.string(),
  channel_id: z.string(),
  trigger_id: z.string(),
});

type Slash = z.infer<typeof slashSchema>;

async function linksTo({ database, home }: Desk, runs: readonly (RunSummary | undefined)[]): Promise<Links> {
  const cards = await cardsOf(
    database,
    runs.flatMap((run) => run?.id ?? []),
  );
  const address = (channel: string, ts: string) => new URL(`archives/${channel}/p${ts.replace(".", "")}`, home()?.url);
  return new Map(cards.map(({ runId, channel, ts }) => [runId, address(channel, ts).href]));
}

/** The sender may be another replica, so what became of the card is read from the database. */
async function whereTheCardIs(desk: Desk, run: RunSummary, typedIn: string): Promise<Content | undefined> {
  const { database, clock, stopping } = desk;
  for (const deadline = clock.now() + MINUTE; clock.now() < deadline && !stopping.aborted; ) {
    const links = await linksTo(desk, [run]);
    if (links.size > 0) {
      if (typedIn === run.channel) return undefined;
      return notice(md`The card for ${runLink(run.id, links)} is in ${channelLink(run.channel)}.`);
    }
    const refused = await refusalFor(database, run.id);
    if (refused) return cardRefusedReply(run, refused, mention(desk.home()?.user_id ?? "upkeel"));
    await clock.sleep(LOOK_FOR_CARD_EVERY, stopping).catch(() => {});
  }
  return notice(md`Run ${run.id} is stored. Its card will appear in ${channelLink(run.channel)} once Slack takes it.`);
}

/** What can be said with no database or cluster. It rides on the acknowledgement. */
function firstWords({ config }: Desk, command: Command): Content | undefined {
  if (command.verb === "help") return helpReply(config.slack.command, Object.keys(config.clusters), command);
  if (command.verb === "upgrade" || command.verb === "plan") {
    return notice(md`🔎 Inspecting ${name(command.cluster)} for ${name(command.version)}…`);
  }
  return command.verb === "status" && command.cluster ? notice(md`🔎 Asking ${name(command.cluster)}…`) : undefined;
}

async function status(desk: Desk, cluster: string | undefined, actor: Actor): Promise<Content> {
  const fleet = await desk.runs.status(cluster);
  const links = await linksTo(
    desk,
    fleet.map(({ run }) => run),
  );
  const [only] = fleet;
  if (!cluster || !only) return fleetReply(fleet, links, desk.config.slack.command);
  const seen = await desk.runs.overview(cluster, actor).catch((error) => explained(desk, error));
  return clusterReply({ ...only, window: desk.runs.window(cluster) }, seen, links);
}

async function carryOut(desk: Desk, command: Command, slash: Slash): Promise<Content | Content[] | undefined> {
  const { runs, config } = desk;
  const actor: Actor = { via: "slack", id: slash.user_id, channel: slash.channel_id };
  switch (command.verb) {
    case "upgrade": {
      const { cluster, version, reason } = command;
      const result = await runs.request({ cluster, version, reason }, actor);
      if ("run" in result) return whereTheCardIs(desk, result.run, slash.channel_id);
      return planReply(
        result.blocked,
        md`⛔ *Blocked, so nothing was requested.* Mend each ⛔ that cannot be accepted, and ask again.`,
      );
    }
    case "plan": {
      const preview = await runs.preview({ cluster: command.cluster, version: command.version }, actor);
      const request = code(`${config.slack.command} ${preview.cluster} ${preview.to}`);
      return planReply(preview, md`Only a plan: nothing was requested. ${request} asks for it.`);
    }
    case "status":
      return status(desk, command.cluster, actor);
    case "history": {
      const past = await runs.history(command.cluster, HISTORY_LENGTH);
      return historyReply(command.cluster, past, await linksTo(desk, past));
    }
    case "rollback":
      await openRollback(desk, slash.trigger_id, slash.user_id, async () => {
        const run = await runs.latest(command.cluster);
        if (run) return { runId: run.id, token: run.token, cluster: run.cluster, channel: slash.channel_id };
        throw new UpkeelError("no-run", `No run has changed ${command.cluster}, so there is nothing to roll back.`);
      });
      return undefined;
    case "help":
      return undefined;
  }
}

/** The app has one command, so it answers under whatever name the manifest gave it. */
export function listenForCommands(app: App, desk: Desk): void {
  app.command(/^/, async ({ command: payload, ack, respond }) => {
    let slash: Slash;
    let command: Command;
    try {
      slash = slashSchema.parse(payload);
      requireMember(desk, slash.team_id);
      command = parseCommand(slash.text, desk.config);
    } catch (error) {
      return ack(refusal(desk, error));
    }
    await ack(firstWords(desk, command));
    const answer = await carryOut(desk, command, slash).catch((error) => refusal(desk, error));
    for (const message of [answer ?? []].flat()) await responder(desk, respond)(message);
  });
}
