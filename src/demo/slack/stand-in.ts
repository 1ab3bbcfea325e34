import { randomUUID } from "node:crypto";
import { createServer } from "node:http";
import { z } from "zod";
import { type Clock, SECOND, systemClock } from "../../runtime/clock.ts";
import { messageOf } from "../../runtime/errors.ts";
import { createFaults, type Faults } from "./faults.ts";
import { closeServer, listenOnLoopback } from "./loopback.ts";
import { chatMethods } from "./methods/chat.ts";
import { conversationMethods } from "./methods/conversations.ts";
import { directoryMethods } from "./methods/directory.ts";
import { createUploads } from "./methods/files.ts";
import { method } from "./methods/method.ts";
import { TRIGGER_RULES, viewMethods } from "./methods/views.ts";
import { TIER_3 } from "./rate-limits.ts";
import { type Reading, reading } from "./reading.ts";
import { type Prompt, RESPONSE_URL_RULES } from "./responses.ts";
import { ALL_SCOPES } from "./scopes.ts";
import { Sockets } from "./sockets.ts";
import { createTickets } from "./tickets.ts";
import { type UserActions, userActions } from "./user-actions.ts";
import { webApi } from "./web-api.ts";
import { APP, type Directory, Workspace } from "./workspace.ts";

export { buttonsOf, pingsOf, textOf } from "./content.ts";
export type { Message, Modal } from "./workspace.ts";

interface StandInOptions extends Directory {
  /** Times the rate limits, triggers and response URLs, and stamps the messages. */
  clock?: Clock;
  /** In real time. Slack allows 3 s. */
  ackWithinMs?: number;
  /** The bot token's. Left out: those of the manifest. */
  scopes?: readonly string[];
}

export interface SlackStandIn extends UserActions, Reading {
  /** For `slackApiUrl` or `SLACK_API_URL`. */
  apiUrl: string;
  botToken: string;
  appToken: string;
  teamId: string;
  botUserId: string;
  directory: Directory;
  faults: Faults;
  /** The name of every Web API method called so far, in order, whatever came of it. */
  calls(): string[];
  /** How many Socket Mode connections are open. */
  connections(): number;
  close(): Promise<void>;
}

/** Slack's Web API and Socket Mode on loopback, with Slack's limits, and the people who use it. */
export async function startSlackStandIn(options: StandInOptions): Promise<SlackStandIn> {
  const { clock = systemClock, ackWithinMs = 3 * SECOND, scopes = ALL_SCOPES, ...directory } = options;
  const server = createServer();
  // A busy client would otherwise reuse a connection just as Node closes it for being idle.
  server.keepAliveTimeout = 0;
  const host = `127.0.0.1:${await listenOnLoopback(server, 0)}`;
  const origin = `http://${host}`;
  const tokens = { botToken: `xoxb-${randomUUID()}`, appToken: `xapp-${randomUUID()}` };

  const workspace = new Workspace(directory, clock);
  const sockets = new Sockets(workspace, ackWithinMs);
  const triggers = createTickets<string>(clock, TRIGGER_RULES);
  const prompts = createTickets<Prompt>(clock, RESPONSE_URL_RULES);
  const uploads = createUploads(workspace, origin);
  const { faults, takeFault } = createFaults(server, workspace, sockets);
  const calls: string[] = [];

  const methods = {
    "apps.connections.open": method(TIER_3, z.object({}), () => ({ url: `ws://${host}${sockets.newPath()}` })),
    ...directoryMethods(workspace, origin),
    ...chatMethods(workspace, origin),
    ...conversationMethods(workspace),
    ...viewMethods(workspace, triggers),
    ...uploads.methods,
  };
  function intercept(name: string) {
    calls.push(name);
    workspace.changed();
    return takeFault(name);
  }
  const answer = webApi({ workspace, methods, uploads, prompts, scopes, intercept, ...tokens });
  server.on("request", (request, response) =>
    answer(request, response).catch((error) => response.writeHead(500).end(messageOf(error))),
  );
  server.on("upgrade", (request, stream, head) => sockets.upgrade(request, stream, head));

  const responseUrl = (prompt: Prompt) => `${origin}/respond/${prompts.issue(prompt)}`;
  return {
    apiUrl: `${origin}/api/`,
    ...tokens,
    teamId: APP.teamId,
    botUserId: APP.botUserId,
    directory,
    faults,
    ...userActions({ workspace, sockets, triggers, responseUrl }),
    ...reading(workspace),
    calls: () => [...calls],
    connections: () => sockets.count,
    async close() {
      sockets.close();
      await closeServer(server);
    },
  };
}
