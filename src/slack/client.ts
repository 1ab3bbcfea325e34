import { format } from "node:util";
import { type Logger, LogLevel, WebAPIPlatformError, WebClient, type WebClientOptions } from "@slack/web-api";
import { SECOND } from "../runtime/clock.ts";
import { readVariable } from "../runtime/env.ts";
import { UpkeelError } from "../runtime/errors.ts";
import type { Log } from "../runtime/log.ts";

export type Env = Readonly<Record<string, string | undefined>>;

export const CALL_TIMEOUT = 10 * SECOND;

const TOKENS = {
  SLACK_BOT_TOKEN: { prefix: "xoxb-", source: "the Bot User OAuth Token from the app's OAuth & Permissions page" },
  SLACK_APP_TOKEN: {
    prefix: "xapp-",
    source: "an app-level token with the scope connections:write, from the app's Basic Information page",
  },
};

export type TokenName = keyof typeof TOKENS;

export const badToken = (variable: TokenName, problem: string): UpkeelError =>
  new UpkeelError("slack-token", `${variable} ${problem}.`, {
    fix: `Set it to ${TOKENS[variable].source} at https://api.slack.com/apps.`,
  });

export function readToken(env: Env, variable: TokenName): string {
  const token = readVariable(env, variable);
  const { prefix } = TOKENS[variable];
  if (!token) throw badToken(variable, "is not set");
  if (!token.startsWith(prefix)) throw badToken(variable, `does not start with ${prefix}`);
  if (!/^[!-~]+$/.test(token)) throw badToken(variable, "has a space or an odd character in it");
  return token;
}

/** Slack's libraries log whole payloads at debug level, so that level is dropped. */
export const slackLogger = (log?: Log): Logger => ({
  debug: () => {},
  info: (...parts) => log?.debug(format(...parts)),
  warn: (...parts) => log?.warn(format(...parts)),
  error: (...parts) => log?.error(format(...parts)),
  getLevel: () => LogLevel.INFO,
  setLevel: () => {},
  setName: () => {},
});

/** One request per call: the client's own retries can post twice, and its wait after a 429 holds up every call. */
export function clientOptions(env: Env, log?: Log): WebClientOptions {
  const slackApiUrl = env.SLACK_API_URL?.trim() || "https://slack.com/api/";
  if (!/^https?:\/\//.test(slackApiUrl) || !URL.canParse(slackApiUrl)) {
    throw new UpkeelError("slack-url", "SLACK_API_URL is not an http or https address.", {
      fix: "Leave it unset to use https://slack.com/api/.",
    });
  }
  const logger = slackLogger(log);
  return { slackApiUrl, logger, retryConfig: { retries: 0 }, rejectRateLimitedCalls: true, timeout: CALL_TIMEOUT };
}

export const botClient = (env: Env, log?: Log): WebClient =>
  new WebClient(readToken(env, "SLACK_BOT_TOKEN"), clientOptions(env, log));

const SERVER_TROUBLE = ["internal_error", "fatal_error", "service_unavailable", "request_timeout", "ratelimited"];

/** Slack's code for a call that it understood and turned down. Such a call had no effect. */
export function refusalOf(error: unknown): string | undefined {
  const code = error instanceof WebAPIPlatformError ? error.data.error : "";
  // The client takes any answer that is not JSON, such as a proxy's page, for an error code.
  return /^\w{1,80}$/.test(code) && !SERVER_TROUBLE.includes(code) ? code : undefined;
}

/** For a call's `catch`: a refusal is put down to that token. */
export const blame = (variable: TokenName) => (error: unknown) => {
  const refusal = refusalOf(error);
  throw refusal ? badToken(variable, `was refused by Slack (${refusal})`) : error;
};
