import { setMaxListeners } from "node:events";
import { App, SocketModeReceiver } from "@slack/bolt";
import type { Config } from "../config/config.ts";
import type { Runs } from "../runs/runs.ts";
import type { Clock } from "../runtime/clock.ts";
import type { Log } from "../runtime/log.ts";
import type { Queryable } from "../store/database.ts";
import { listenForAcceptances } from "./accept.ts";
import { listenForClicks } from "./clicks.ts";
import { botClient, clientOptions, type Env, readToken, slackLogger } from "./client.ts";
import { listenForCommands } from "./commands.ts";
import { createConnection } from "./connection.ts";
import { userLookup } from "./directory.ts";
import { listenForRejections } from "./reject.ts";
import { listenForRequests } from "./request-form.ts";
import { listenForRollbacks } from "./rollback.ts";
import { startSender } from "./sender/sender.ts";

export { groupLookup, nameLookup } from "./directory.ts";

interface SlackParts {
  config: Config;
  runs: Runs;
  database: Queryable;
  env: Env;
  clock: Clock;
  log: Log;
}

interface Slack {
  /** Whether a socket is open now. */
  connected(): boolean;
  stop(): Promise<void>;
}

/** Throws for a token that is missing or refused. When Slack is only away, it resolves and keeps trying. */
export async function startSlack({ env, ...parts }: SlackParts): Promise<Slack> {
  const log = parts.log.child({ part: "slack" });
  const client = botClient(env, log);
  const logger = slackLogger(log);
  // The receiver builds a client of its own, which would ignore SLACK_API_URL.
  const receiver = new SocketModeReceiver({
    appToken: readToken(env, "SLACK_APP_TOKEN"),
    logger,
    autoReconnectEnabled: false,
    installerOptions: { clientOptions: clientOptions(env, log) },
  });
  // Given a token, Bolt would test it once, and fail every event after that if Slack was away just then.
  const authorize = async () => ({ botToken: client.token });
  const app = new App({ receiver, authorize, logger, clientOptions: clientOptions(env, log), convoStore: false });

  const connection = createConnection({ client, socket: receiver.client, clock: parts.clock, log });
  const stopping = new AbortController();
  // Each answer on its way listens, and any number of people may be waiting for one.
  setMaxListeners(0, stopping.signal);
  const userOf = userLookup(env, parts.clock);
  const desk = { ...parts, log, client, userOf, home: connection.home, stopping: stopping.signal };
  listenForCommands(app, desk);
  listenForClicks(app, desk);
  listenForAcceptances(app, desk);
  listenForRejections(app, desk);
  listenForRequests(app, desk);
  listenForRollbacks(app, desk);
  await connection.open();
  const sender = startSender(desk);

  return {
    connected: connection.isOpen,
    async stop() {
      stopping.abort();
      await Promise.all([connection.close(), sender.stop()]);
    },
  };
}
