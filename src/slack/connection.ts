import type { SocketModeReceiver } from "@slack/bolt";
import type { WebClient } from "@slack/web-api";
import { z } from "zod";
import { type Clock, SECOND } from "../runtime/clock.ts";
import { explain, hasCode, messageOf } from "../runtime/errors.ts";
import type { Log } from "../runtime/log.ts";
import { blame, CALL_TIMEOUT } from "./client.ts";

const LONGEST_WAIT = 15 * SECOND;

const identity = z.object({ team_id: z.string(), user_id: z.string(), url: z.url() });

/** The workspace that the bot is installed in, and the bot's user there. */
export type Home = z.infer<typeof identity>;

export interface Connection {
  /** Known before the first command or click can arrive. */
  home(): Home | undefined;
  isOpen(): boolean;
  /** Throws only for a token that is refused. After any other trouble it resolves, and keeps trying. */
  open(): Promise<void>;
  close(): Promise<void>;
}

interface Parts {
  client: WebClient;
  socket: SocketModeReceiver["client"];
  clock: Clock;
  log: Log;
}

interface Link {
  ended: Promise<void>;
}

const refreshSchema = z.object({ type: z.literal("disconnect"), reason: z.enum(["warning", "refresh_requested"]) });

/** Slack sends such a frame shortly before it closes a socket, which it does every few hours. */
function isRefresh(frame: unknown): boolean {
  try {
    return refreshSchema.safeParse(JSON.parse(String(frame))).success;
  } catch {
    return false;
  }
}

/**
 * Keeps a socket open. The socket client's own reconnection is not used: when that gives up, it does so with an
 * unhandled rejection, which would end the process and every run in it.
 */
export function createConnection({ client, socket, clock, log }: Parts): Connection {
  const closing = new AbortController();
  let home: Home | undefined;
  let reconnecting: Promise<void> | undefined;
  let hangUp = () => {};
  socket.on("disconnected", () => hangUp());
  // The socket client would close the socket first. Started again instead, it serves the old one until Slack closes it.
  const listeners = socket.listeners("ws_message");
  socket.removeAllListeners("ws_message").on("ws_message", (frame, isBinary, from) => {
    if (from === socket.websocket && isRefresh(frame)) hangUp();
    else for (const listener of listeners) listener(frame, isBinary, from);
  });

  async function connect(): Promise<Link> {
    home ??= identity.parse(await client.auth.test().catch(blame("SLACK_BOT_TOKEN")));
    closing.signal.throwIfAborted();
    // The socket client would wait for ever on a server that accepts the connection and never says hello.
    const deadline = setTimeout(() => socket.disconnect(), 2 * CALL_TIMEOUT);
    try {
      await socket.start().catch(blame("SLACK_APP_TOKEN"));
    } finally {
      clearTimeout(deadline);
    }
    log.info("connected to Slack");
    return { ended: new Promise((resolve) => (hangUp = resolve)) };
  }

  function report(error: unknown): undefined {
    if (closing.signal.aborted) return;
    if (hasCode(error, "slack-token")) log.error(explain(error));
    else log.warn(`Slack is out of reach, and runs go on without it: ${messageOf(error ?? "the socket closed")}`);
  }

  async function reconnect(first: Link | undefined): Promise<void> {
    let link = first;
    for (let tries = 0; !closing.signal.aborted; tries++) {
      const since = clock.now();
      await link?.ended;
      if (clock.now() - since > LONGEST_WAIT) tries = 0;
      await clock.sleep(Math.min(100 * 2 ** tries, LONGEST_WAIT), closing.signal).catch(() => {});
      link = closing.signal.aborted ? undefined : await connect().catch(report);
    }
  }

  return {
    home: () => home,
    isOpen: () => socket.websocket?.isActive() ?? false,
    async open() {
      const first = await connect().catch((error) => {
        if (hasCode(error, "slack-token")) throw error;
        return report(error);
      });
      reconnecting = reconnect(first);
    },
    async close() {
      closing.abort();
      await socket.disconnect();
      await reconnecting;
    },
  };
}
