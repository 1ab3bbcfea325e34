import { once } from "node:events";
import { expect, test } from "vitest";
import { WebSocket } from "ws";
import { pingsOf, textOf } from "../../src/demo/slack/stand-in.ts";
import { APPROVER, CHANNEL, plain, section, startWorkspace } from "./slack-app.ts";

const channel = CHANNEL;
const metadata = { event_type: "run_card", event_payload: { run: 1 } };

test.each([
  ["chat.shout", {}, "unknown_method"],
  ["auth.test", { token: "xoxb-wrong" }, "invalid_auth"],
  ["apps.connections.open", {}, "not_allowed_token_type"],
  ["chat.postMessage", { channel: "C0NONE", text: "a" }, "channel_not_found"],
  ["chat.postMessage", { channel: "C0UNINVITED", text: "a" }, "not_in_channel"],
  ["chat.postMessage", { channel, text: "" }, "no_text"],
  ["chat.postMessage", { channel, text: "a", metadata: { ...metadata, event_type: "a.b" } }, "invalid_metadata_schema"],
  ["chat.update", { channel, ts: "1.000001", text: "a" }, "message_not_found"],
  ["chat.postEphemeral", { channel, user: "U0NONE", text: "a" }, "user_not_found"],
  ["conversations.replies", { channel, ts: "1.000001" }, "thread_not_found"],
  ["usergroups.users.list", { usergroup: "S0NONE" }, "no_such_subteam"],
  ["views.update", { view_id: "V0NONE", view: {} }, "not_found"],
  ["files.getUploadURLExternal", { filename: "a", length: 1_000_001, snippet_type: "text" }, "snippet_too_large"],
  ["files.completeUploadExternal", { files: [{ id: "F0NONE" }] }, "file_not_found"],
])("%s with %j is refused", async (method, args, error) => {
  const { slack, client } = await startWorkspace();
  await expect(client.apiCall(method, args)).rejects.toMatchObject({ data: { error } });
  expect(slack.refusals()).toMatchObject([{ method, error }]);
  expect(slack.messages()).toEqual([]);
});

test("users and groups can be looked up", async () => {
  const { slack, client } = await startWorkspace();
  expect((await client.users.info({ user: APPROVER })).user).toMatchObject({ name: "approver", team_id: slack.teamId });
  expect((await client.usergroups.users.list({ usergroup: "S0ONCALL" })).users).toEqual([APPROVER]);
});

test("an update keeps the metadata, and its text stops at 4,000 characters", async () => {
  const { client, post } = await startWorkspace();
  const { ts } = await post({ metadata });
  await client.chat.update({ channel, ts, text: "x".repeat(4000) });
  await expect(client.chat.update({ channel, ts, text: "x".repeat(4001) })).rejects.toThrow("msg_too_long");
  const read = async (args) => (await client.conversations.history({ channel, ...args })).messages[0].metadata;
  expect(await read({ include_all_metadata: true })).toEqual(metadata);
  expect(await read({})).toEqual({ event_type: "run_card" });
});

test("history is newest first, in pages, and has a reply only if it was broadcast", async () => {
  const { slack, client, post } = await startWorkspace();
  const card = await post({ text: "card" });
  const quiet = await post({ text: "quiet", thread_ts: card.ts });
  await post({ text: "loud", thread_ts: card.ts, reply_broadcast: true });
  const pages = [];
  for await (const page of client.paginate("conversations.history", { channel, limit: 1 })) pages.push(page.messages);
  expect(pages).toMatchObject([[{ text: "loud" }], [{ text: "card" }]]);
  const { messages } = await client.conversations.replies({ channel, ts: card.ts, oldest: quiet.ts });
  expect(messages.map(textOf)).toEqual(["card", "loud"]);
  expect(slack.thread(card).map(textOf)).toEqual(["quiet", "loud"]);
});

test("an uploaded file lands in the thread", async () => {
  const { slack, client, post } = await startWorkspace();
  const card = await post();
  await client.filesUploadV2({ channel_id: channel, thread_ts: card.ts, filename: "kubelet.log", content: "é\r\nb" });
  expect(slack.thread(card)).toMatchObject([{ files: [{ name: "kubelet.log", content: "é\r\nb" }] }]);
});

test("a channel takes a short burst of posts, then one a second", async () => {
  const { post, advance } = await startWorkspace();
  for (let sent = 0; sent < 5; sent++) await post();
  await expect(post()).rejects.toMatchObject({ retryAfter: 1 });
  await post({ channel: "C0OTHER" });
  advance(1000);
  await post();
  await expect(post()).rejects.toMatchObject({ retryAfter: 1 });
});

test("updates share 50 a minute across channels", async () => {
  const { client, post } = await startWorkspace();
  const [here, there] = [await post(), await post({ channel: "C0OTHER" })];
  const update = ({ channel, ts }) => client.chat.update({ channel, ts, text: "a" });
  for (let sent = 0; sent < 50; sent++) await update(here);
  await expect(update(there)).rejects.toMatchObject({ retryAfter: 2 });
});

test.each([
  [{ text: "<!channel> <@U1|a> <!subteam^S1>" }, ["@channel", "U1", "S1"]],
  [{ text: "&lt;!channel&gt; @here" }, []],
  [{ blocks: [section("ask @here, not ops@channel.example.com")] }, ["@here"]],
  [{ blocks: [{ type: "context", elements: [{ type: "mrkdwn", text: "@here <@U1>", verbatim: true }] }] }, ["U1"]],
  [{ blocks: [{ type: "header", text: plain("<!channel> @here") }] }, []],
])("%j pings %j", async (content, pinged) => {
  expect((await (await startWorkspace()).post(content)).pinged).toEqual(pinged);
});

test("a mention added by an edit notifies nobody", async () => {
  const { slack, client, post } = await startWorkspace();
  const card = await post();
  await client.chat.update({ channel, ts: card.ts, text: "<!here>" });
  expect([pingsOf(slack.current(card)), slack.current(card).pinged]).toEqual([["@here"], []]);
});

test("the eleventh socket is turned away, and all can be dropped", async () => {
  const { slack, clientFor } = await startWorkspace();
  const greetings = [];
  for (let opened = 0; opened < 11; opened++) {
    const { url } = await clientFor(slack.appToken).apps.connections.open();
    const [frame] = await once(new WebSocket(url), "message");
    greetings.push(JSON.parse(frame));
  }
  expect(greetings.slice(9)).toMatchObject([{ type: "hello" }, { reason: "too_many_websockets" }]);
  expect(slack.connections()).toBe(10);
  slack.faults.dropSockets();
  expect(slack.connections()).toBe(0);
});

test("of the faults, only a lost reply leaves its post behind", async () => {
  const { slack, client, post } = await startWorkspace();
  const card = await post({ text: "deleted" });
  slack.faults.deleteMessage(card);
  slack.faults.away();
  await expect(post()).rejects.toMatchObject({ code: "slack_webapi_request_error" });
  slack.faults.back();
  slack.faults.failNext({ status: 500, count: 2, method: "chat.postMessage" });
  await client.auth.test();
  for (const _attempt of [1, 2]) await expect(post()).rejects.toMatchObject({ statusCode: 500 });
  slack.faults.failNext({ status: 429, retryAfter: 7 });
  await expect(post()).rejects.toMatchObject({ retryAfter: 7 });
  slack.faults.loseNextReply();
  await expect(post({ text: "stored" })).rejects.toMatchObject({ code: "slack_webapi_request_error" });
  expect(slack.messages().map(textOf)).toEqual(["stored"]);
  expect(slack.refusals()).toEqual([]);
});

test("a wait that times out shows what Slack holds", async () => {
  const { slack, post } = await startWorkspace();
  await post({ blocks: [section("Needs approval")] });
  await expect(slack.until(() => slack.files()[0], 1)).rejects.toThrow("Needs approval");
});
