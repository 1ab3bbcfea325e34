import { App, LogLevel } from "@slack/bolt";
import { WebClient } from "@slack/web-api";
import { onTestFinished } from "vitest";
import { startSlackStandIn } from "../../src/demo/slack/stand-in.ts";

export const REQUESTER = "U0REQUESTER";
export const APPROVER = "U0APPROVER";
export const CHANNEL = "C0UPGRADES";

export const users = [
  { id: REQUESTER, name: "requester" },
  { id: APPROVER, name: "approver" },
];

export const plain = (text) => ({ type: "plain_text", text });
export const mrkdwn = (text) => ({ type: "mrkdwn", text });
export const section = (text) => ({ type: "section", text: mrkdwn(text) });
export const button = (label, more = {}) => ({ type: "button", action_id: label, text: plain(label), ...more });
export const actions = (...elements) => ({ type: "actions", elements });
export const option = (value) => ({ text: plain(value), value });
export const input = (id, element, more = {}) => ({ type: "input", block_id: id, label: plain(id), element, ...more });
export const modal = (...blocks) => ({
  type: "modal",
  callback_id: "form",
  title: plain("Roll back"),
  submit: plain("Send"),
  blocks,
});

const silent = () => {};
const logger = {
  ...{ debug: silent, info: silent, warn: silent, error: silent, setLevel: silent, setName: silent },
  getLevel: () => LogLevel.ERROR,
};

/** A stand-in on a clock that moves only when told to, with Slack's own clients. All of it ends with the test. */
export async function startWorkspace(options = {}) {
  let now = Date.UTC(2026, 5, 6, 2, 0);
  const slack = await startSlackStandIn({
    users,
    groups: [{ id: "S0ONCALL", name: "on-call", users: [APPROVER] }],
    channels: [
      { id: CHANNEL, name: "upgrades" },
      { id: "C0OTHER", name: "other" },
      { id: "C0UNINVITED", name: "uninvited", botIsMember: false },
    ],
    clock: { now: () => now },
    ...options,
  });
  onTestFinished(() => slack.close());

  const clientOptions = () => ({ slackApiUrl: slack.apiUrl, retryConfig: { retries: 0 }, logger });
  const clientFor = (token) => new WebClient(token, { ...clientOptions(), rejectRateLimitedCalls: true });
  const client = clientFor(slack.botToken);

  return {
    slack,
    client,
    clientFor,
    advance: (ms) => {
      now += ms;
    },
    post: async (args) => slack.current(await client.chat.postMessage({ channel: CHANNEL, text: "text", ...args })),
    async startApp() {
      const { botToken: token, appToken } = slack;
      const app = new App({ token, appToken, socketMode: true, logger, clientOptions: clientOptions() });
      await app.start();
      onTestFinished(() => app.stop());
      return app;
    },
  };
}
