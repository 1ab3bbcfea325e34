import type { RespondFn } from "@slack/bolt";
import type { WebClient } from "@slack/web-api";
import pRetry from "p-retry";
import type { Config } from "../config/config.ts";
import type { Runs } from "../runs/runs.ts";
import type { Clock } from "../runtime/clock.ts";
import { explain, messageOf, UpkeelError } from "../runtime/errors.ts";
import type { Log } from "../runtime/log.ts";
import type { Queryable } from "../store/database.ts";
import { type Content, notice } from "./blocks.ts";
import type { Home } from "./connection.ts";
import { refusalText } from "./views/replies.ts";

/** What talking to people takes. */
export interface Desk {
  config: Config;
  runs: Runs;
  database: Queryable;
  client: WebClient;
  home(): Home | undefined;
  userOf(id: string): Promise<{ zone?: string }>;
  clock: Clock;
  log: Log;
  stopping: AbortSignal;
}

/** Answers only the person who acted. It never throws. */
export type Reply = (content: Content) => Promise<void>;

export function replier({ log, stopping }: Desk, send: (content: Content) => Promise<unknown>): Reply {
  return async (content) => {
    try {
      // A response URL can be used five times, and an ephemeral message that shows twice does no harm.
      await pRetry(() => send(content), { retries: 3, signal: stopping, unref: true });
    } catch (error) {
      log.warn(`could not answer in Slack: ${messageOf(error)}`);
    }
  };
}

/** Unless it is told otherwise, the answer to a click replaces the clicked message for everyone. */
export const responder = (desk: Desk, respond: RespondFn, thread_ts?: string): Reply =>
  replier(desk, (content) => respond({ ...content, response_type: "ephemeral", replace_original: false, thread_ts }));

/** The words for an error. One that is not meant for people goes to the log alone. */
export function explained({ log }: Desk, error: unknown): string {
  if (error instanceof UpkeelError) return explain(error);
  log.error({ err: error }, "a Slack command or click failed");
  return "upkeel met an error of its own, which is in its log. Look at the run's card before you try again.";
}

export const refusal = (desk: Desk, error: unknown): Content => notice(refusalText(explained(desk, error)));

/** In a shared channel, people of other workspaces can press the buttons too. */
export function requireMember({ home }: Desk, teamId: string | undefined): void {
  if (teamId && teamId === home()?.team_id) return;
  throw new UpkeelError("other-workspace", "You are in another workspace, so nothing was changed.", {
    fix: "Only members of the workspace that upkeel is installed in can use it.",
  });
}
