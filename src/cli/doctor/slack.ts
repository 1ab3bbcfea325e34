import { WebAPIRateLimitedError, WebClient } from "@slack/web-api";
import type { ClusterConfig } from "../../config/config.ts";
import { ID_ADVICE } from "../../config/document.ts";
import { counted } from "../../runtime/words.ts";
import { blame, botClient, clientOptions, type Env, readToken, refusalOf } from "../../slack/client.ts";
import { neededScopes } from "../manifest.ts";
import { attempt, type Checkup, failed, passed, skipped, type Topic } from "./checkup.ts";

const OUT_OF_REACH = "Check that this machine can reach slack.com over HTTPS, and SLACK_API_URL if it is set.";
const ADD_SCOPES =
  "Add the manifest's scopes under OAuth & Permissions at https://api.slack.com/apps, and reinstall the app.";

const FIXES: Record<string, string> = {
  not_in_channel: "Type /invite @upkeel in that channel.",
  channel_not_found: `If the channel is private, type /invite @upkeel in it. Otherwise check its ID. ${ID_ADVICE.channel}`,
  no_such_subteam: `Check the group's ID. ${ID_ADVICE.person}`,
  plan_upgrade_required: "User groups need a paid Slack plan. List the users instead.",
  missing_scope: ADD_SCOPES,
};

const about = (subject: string): Topic => ({ kind: "slack", subject });

async function checkScopes(granted: readonly string[] | undefined): Promise<Checkup> {
  const topic = about("scopes");
  if (!granted) return skipped(topic, "Slack's answer did not list them.");
  const missing = (await neededScopes()).filter((scope) => !granted.includes(scope));
  if (missing.length === 0) return passed(topic, "The bot has all that the manifest asks for.");
  return failed(topic, `The bot lacks ${missing.join(", ")}.`, ADD_SCOPES);
}

/** One call after another, until Slack's rate limit ends them: the running bot shares that allowance. */
async function checkEach(noun: string, ids: string[], trial: (id: string) => Promise<string>): Promise<Checkup[]> {
  const checkups: Checkup[] = [];
  let limited = false;
  for (const id of new Set(ids)) {
    const topic = about(`${noun} ${id}`);
    try {
      if (!limited) checkups.push(passed(topic, await trial(id)));
    } catch (error) {
      limited = error instanceof WebAPIRateLimitedError;
      const refusal = refusalOf(error);
      const fix = refusal ? (FIXES[refusal] ?? "Check this ID in upkeel.yaml.") : OUT_OF_REACH;
      if (!limited) checkups.push(failed(topic, refusal ? `Slack answered ${refusal}.` : error, fix));
    }
    if (limited) checkups.push(skipped(topic, "Slack's rate limit was reached. `upkeel doctor <cluster>` asks less."));
  }
  return checkups;
}

async function checkBot(clusters: readonly ClusterConfig[], env: Env): Promise<Checkup[]> {
  const client = botClient(env);
  const { user, team, response_metadata } = await client.auth.test().catch(blame("SLACK_BOT_TOKEN"));
  const channels = clusters.map(({ channel }) => channel);
  const groups = clusters
    .flatMap(({ approvers, requesters = [], notify }) => [...approvers, ...requesters, ...notify])
    .filter((id) => id.startsWith("S"));
  return [
    passed(about("bot token"), `It is ${user} in the workspace ${team}.`),
    await checkScopes(response_metadata?.scopes),
    ...(await checkEach("channel", channels, async (channel) => {
      await client.conversations.history({ channel, limit: 1 });
      return "The bot is in it.";
    })),
    ...(await checkEach("group", groups, async (usergroup) => {
      const { users = [] } = await client.usergroups.users.list({ usergroup });
      return `It has ${counted(users.length, "member")}.`;
    })),
  ];
}

/** It posts nothing, and opens no socket, which would take commands away from a running bot. */
export async function checkSlack(clusters: readonly ClusterConfig[], env: Env): Promise<Checkup[]> {
  const app = await attempt(about("app token"), OUT_OF_REACH, async () => {
    const client = new WebClient(readToken(env, "SLACK_APP_TOKEN"), clientOptions(env));
    await client.apps.connections.open().catch(blame("SLACK_APP_TOKEN"));
    return "It may open a socket.";
  });
  const bot = await checkBot(clusters, env).catch((error) => [
    failed(about("bot token"), error, OUT_OF_REACH),
    skipped(about("scopes and channels"), "They need the bot token."),
  ]);
  return [app, ...bot];
}
