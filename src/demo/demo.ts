import type { Config } from "../config/config.ts";
import type { OpenCluster } from "../inspect/cluster.ts";
import type { Dependencies } from "../runs/context.ts";
import { type Clock, systemClock } from "../runtime/clock.ts";
import type { Log } from "../runtime/log.ts";
import { type Database, openDatabase } from "../store/database.ts";
import { startChat } from "./chat/chat.ts";
import { type SlackStandIn, startSlackStandIn } from "./slack/stand-in.ts";

export const REQUESTER = "U0REQUESTER";
export const APPROVER = "U0APPROVER";
export const CHANNEL = "C0UPGRADES";

/** The page is read on this machine, so its people are in this machine's time zone. */
const ZONE = Intl.DateTimeFormat().resolvedOptions().timeZone;

const USERS = [
  { id: REQUESTER, name: "requester", tz: ZONE },
  { id: APPROVER, name: "approver", tz: ZONE },
];

interface Running {
  stop(): Promise<void>;
}

export interface StageOptions {
  /** Its channel is `CHANNEL`, and its approvers are among `REQUESTER` and `APPROVER`. */
  config: Config;
  openCluster: OpenCluster;
  /** The one that `upkeel serve` uses. */
  startBot(parts: Omit<Dependencies, "groupMembers"> & { env: Record<string, string> }): Promise<Running>;
  suggestions: readonly string[];
  log: Log;
  port?: number;
  /** For the bot and for Slack. */
  clock?: Clock;
  /** Left out: a new one in memory. The stage closes it. */
  database?: Database;
}

export interface Stage extends Running {
  url: string;
  slack: SlackStandIn;
}

/** The bot with a chat page in place of Slack. It listens on loopback only, and reads no token or address from the environment. */
export async function startStage(options: StageOptions): Promise<Stage> {
  const { config, openCluster, startBot, suggestions, log, port, clock = systemClock } = options;
  const closers: (() => Promise<void>)[] = [];
  async function stop(): Promise<void> {
    for (const close of closers.splice(0).reverse()) await close();
  }

  try {
    const slack = await startSlackStandIn({ users: USERS, channels: [{ id: CHANNEL, name: "upgrades" }], clock });
    closers.push(() => slack.close());
    const chat = await startChat({ standIn: slack, users: USERS, channel: CHANNEL, suggestions, port });
    closers.push(() => chat.close());
    const database = options.database ?? (await openDatabase({ memory: true, log }));
    closers.push(() => database.close());
    const env = { SLACK_BOT_TOKEN: slack.botToken, SLACK_APP_TOKEN: slack.appToken, SLACK_API_URL: slack.apiUrl };
    const bot = await startBot({ config, database, openCluster, clock, log, env });
    closers.push(() => bot.stop());
    return { url: chat.url, slack, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}
