import type { App } from "@slack/bolt";
import { z } from "zod";
import { findCluster } from "../config/find-cluster.ts";
import { UpkeelError } from "../runtime/errors.ts";
import { type Content, notice } from "./blocks.ts";
import { linksTo } from "./cards.ts";
import { askForWindow, freeze, unfreeze } from "./change-control.ts";
import { parseCommand } from "./command.ts";
import { type Desk, explained, refusal, requireMember, responder } from "./exchange.ts";
import { openRequestForm } from "./request-form.ts";
import { plan, request, type SlackActor } from "./requests.ts";
import { openRollback } from "./rollback.ts";
import { md, name } from "./text.ts";
import { type Command, RELATIVE } from "./verbs.ts";
import { calendarReply } from "./views/calendar.ts";
import { clusterReply } from "./views/cluster-status.ts";
import { fleetReply } from "./views/fleet-status.ts";
import { helpReply } from "./views/help.ts";
import { historyReply } from "./views/replies.ts";

const HISTORY_LENGTH = 10;

const slashSchema = z.object({
  text: z.string().default(""),
  team_id: z.string(),
  user_id: z.string(),
  channel_id: z.string(),
  trigger_id: z.string(),
});

type Slash = z.infer<typeof slashSchema>;

/** What can be said with no database or cluster. It rides on the acknowledgement. */
function firstWords({ config }: Desk, command: Command): Content | undefined {
  if (command.verb === "help") return helpReply(config, command);
  if (command.verb === "upgrade" || command.verb === "plan") {
    return notice(
      md`🔎 Inspecting ${name(command.cluster)} for ${name(RELATIVE.get(command.version) ?? command.version)}…`,
    );
  }
  if (command.verb === "group") return notice(md`🔎 Inspecting each cluster of ${name(command.group)}…`);
  return command.verb === "status" && command.cluster ? notice(md`🔎 Asking ${name(command.cluster)}…`) : undefined;
}

async function status(desk: Desk, cluster: string | undefined, actor: SlackActor): Promise<Content | Content[]> {
  // First, since it also brings what is stored of the cluster up to date.
  const now = cluster && (await desk.runs.overview(cluster, actor).catch((error) => explained(desk, error)));
  const fleet = await desk.runs.status(cluster);
  const waiting = cluster ? [] : await desk.runs.waitingOn(actor.id);
  const links = await linksTo(desk, [...fleet.flatMap(({ run }) => run ?? []), ...waiting]);
  const [only] = fleet;
  return now && only ? clusterReply(only, now, links) : fleetReply(fleet, waiting, links, desk.config.slack.command);
}

async function carryOut(desk: Desk, command: Command, slash: Slash): Promise<Content | Content[] | undefined> {
  const { runs, config } = desk;
  const actor: SlackActor = { via: "slack", id: slash.user_id, channel: slash.channel_id };
  switch (command.verb) {
    case "upgrade":
    case "group":
      return request(desk, command, actor);
    case "plan":
      return plan(desk, command, actor);
    case "form":
      await openRequestForm(desk, slash.trigger_id, slash.channel_id);
      return undefined;
    case "status":
      return status(desk, command.cluster, actor);
    case "windows": {
      const calendar = await runs.windows(command.cluster);
      return calendarReply(calendar, findCluster(config, command.cluster).windows, config.slack.command);
    }
    case "window":
      return askForWindow(desk, command, actor);
    case "freeze":
      return freeze(desk, command, actor);
    case "unfreeze":
      return unfreeze(desk, command, actor);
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
