import { expect, test } from "vitest";
import { textOf } from "../../src/demo/slack/stand-in.ts";
import { explain } from "../../src/runtime/errors.ts";
import { groupLookup } from "../../src/slack/start.ts";
import { APPROVER, CHANNEL, ON_CALL, REQUESTER, SECOND_APPROVER, startWorld, UNINVITED } from "./bot.ts";

const TERMINAL = { via: "cli", id: "ops", reason: "Slack is down" };
const IN_SLACK = { via: "slack", id: REQUESTER, channel: CHANNEL };
const DRAINING = /drain.*waiting for w1/s;
const PHASES = ["Stage", "Nodes", "Verify"].map((title) => `${title}: done`);
const ENDING = [expect.stringContaining("is upgraded"), "Change record"];
const WHOLE_THREAD = [expect.stringContaining("Approved by"), ...PHASES, ...ENDING];

const textsOf = (messages) => messages.map(({ text, files }) => files?.[0].title ?? text);
const count = (slack, method) => slack.calls().filter((each) => each === method).length;

test.each([
  [{ SLACK_BOT_TOKEN: "" }, "SLACK_BOT_TOKEN is not set."],
  [{ SLACK_APP_TOKEN: "xoxb-1234567890" }, "SLACK_APP_TOKEN does not start with xapp-."],
  [{ SLACK_BOT_TOKEN: "xoxb-1234567890" }, "SLACK_BOT_TOKEN was refused by Slack (invalid_auth)."],
  [{ SLACK_APP_TOKEN: "xapp-1234567890" }, "SLACK_APP_TOKEN was refused by Slack (invalid_auth)."],
])("a bad token is one clear error at the start: %j", async (change, words) => {
  const { env, connect, expectRefusals } = await startWorld({ connected: false });
  expectRefusals("invalid_auth");
  expect(await connect({ env: { ...env, ...change } }).catch(explain)).toContain(`${words} Set it to`);
});

test("a run goes on while Slack is away from the start, and its thread then catches up in order", async () => {
  const { slack, runs, worker, connect, settled, thread, type, told } = await startWorld({ connected: false });
  slack.faults.away();
  await connect();
  await runs.request({ cluster: "prod", version: "1.30" }, TERMINAL);
  await worker.idle();
  expect((await runs.view(1)).state).toBe("succeeded");
  slack.faults.back();
  await settled();
  expect(textsOf(thread())).toEqual([expect.stringContaining("Requested by ops"), ...WHOLE_THREAD]);
  await slack.until(() => slack.connections() === 1);
  await type("status");
  await told("Succeeded");
});

test("an outage in mid-run loses no message, and the socket comes back", async () => {
  const { slack, script, worker, upgrade, reply, settled, thread, card, type, told } = await startWorld();
  const gate = script.hold("drain");
  await upgrade("w1: drain");
  await reply(DRAINING);
  slack.faults.away();
  gate.pass();
  await worker.idle();
  slack.faults.back();
  await card("Succeeded");
  await settled();
  expect(textsOf(thread())).toEqual(WHOLE_THREAD);
  await slack.until(() => slack.connections() === 1);
  await type("history prod");
  await told("Succeeded");
});

test("lost replies and server errors post nothing twice", async () => {
  const { slack, script, upgrade, press, reply, settled, cards, thread } = await startWorld();
  for (let post = 0; post < 3; post++) slack.faults.loseNextReply();
  slack.faults.failNext({ status: 500, method: "chat.postMessage", count: 2 });
  slack.faults.loseNextReply("chat.update");
  slack.faults.loseNextReply("files.completeUploadExternal");
  script.failing.add("verify");
  await upgrade("Failed");
  await settled();
  script.failing.clear();
  await press("Retry");
  await reply("is upgraded");
  await settled();
  expect(cards()).toHaveLength(1);
  expect(slack.files()).toHaveLength(2);
  const after = [expect.stringContaining("failed on"), "Full log", expect.stringContaining("Retried")];
  expect(textsOf(thread())).toEqual(WHOLE_THREAD.toSpliced(-2, 0, ...after));
});

test("Retry-After is honoured", async () => {
  const { slack, clock, type, card } = await startWorld();
  slack.faults.failNext({ status: 429, method: "chat.postMessage", retryAfter: 20 });
  const askedAt = clock.now();
  await type("prod 1.30");
  expect(Number((await card()).ts) * 1000).toBeGreaterThanOrEqual(Math.floor(askedAt) + 20_000);
  expect(count(slack, "chat.postMessage")).toBe(2);
});

test("a deleted card is posted again, also when nothing changes, and takes its thread along", async () => {
  const { slack, script, type, press, card, reply, settled, thread, expectRefusals } = await startWorld();
  expectRefusals("message_not_found");
  const gate = script.hold("drain");
  await type("prod 1.30");
  await card();
  await settled();
  slack.faults.deleteMessage(await card());
  await press("Approve");
  await reply(DRAINING);
  await settled();
  slack.faults.deleteMessage(await card());
  gate.pass();
  await reply("is upgraded");
  await settled();
  expect(textsOf(thread())).toEqual(WHOLE_THREAD);
});

test("outside its channel the bot asks to be invited, and holds up no other run", async () => {
  const { slack, type, told, upgrade, invite, card, expectRefusals } = await startWorld();
  expectRefusals("not_in_channel");
  await type("edge 1.30");
  expect(textOf(await told("Invite the bot"))).toContain(`<#${UNINVITED}>`);
  await upgrade("Succeeded");
  expect(slack.messages(UNINVITED)).toEqual([]);
  invite();
  expect((await card("Needs approval", "edge")).channel).toBe(UNINVITED);
});

test("a message that Slack refuses, or a run that cannot be read, holds up nothing else", async () => {
  const { runs, connect, reply, expectRefusals } = await startWorld({ connected: false });
  expectRefusals("invalid_blocks");
  // A button's value may have 2,000 characters.
  const view = (id) => (id === 1 ? Promise.reject(new Error("unreadable")) : runs.view(id).then(spoil));
  const spoil = (run) => ({ ...run, token: "x".repeat(2001), actions: ["pause"] });
  await connect({ runs: { ...runs, view } });
  await runs.request({ cluster: "staging", version: "1.30" }, IN_SLACK);
  await runs.request({ cluster: "prod", version: "1.30" }, TERMINAL);
  await reply("is upgraded");
});

test("a message that Slack's servers keep failing on goes as its first line, and is then mended", async () => {
  const { slack, type, card, cards } = await startWorld();
  slack.faults.failNext({ status: 500, method: "chat.postMessage", count: 4 });
  await type("prod 1.30");
  expect(await card("The API will be away")).toMatchObject({ edits: 1, pinged: [ON_CALL, REQUESTER] });
  expect(cards()).toHaveLength(1);
});

test("two replicas send each message once, and the second takes over from the first", async () => {
  const { slack, script, connect, type, press, card, reply, settled, cards, thread } = await startWorld({
    connected: false,
  });
  const first = await connect();
  const gate = script.hold("drain");
  await type("prod 1.30");
  await card();
  await connect();
  await press("Approve");
  await reply(DRAINING);
  await first.stop();
  await slack.until(() => slack.connections() === 1);
  gate.pass();
  await reply("is upgraded");
  await settled();
  expect(cards()).toHaveLength(1);
  expect(textsOf(thread())).toEqual(WHOLE_THREAD);
});

test("after an outage, new cards go first, and then the thread of a failure", async () => {
  const { runs, worker, script, connect, settled, cards, thread } = await startWorld({ connected: false });
  await runs.request({ cluster: "staging", version: "1.30" }, TERMINAL);
  await worker.idle();
  script.failing.add("swap");
  await runs.request({ cluster: "prod", version: "1.30" }, TERMINAL);
  await worker.idle();
  await connect();
  await settled();
  const failure = thread().find(({ text }) => text.includes("failed on"));
  const stamps = [cards("staging")[0], cards()[0], failure, thread("staging").at(-1)].map(({ ts }) => ts);
  expect(stamps).toEqual(stamps.toSorted());
});

test("a burst of progress becomes a few edits, of which the last is current", async () => {
  const { script, clock, upgrade, reply, settled } = await startWorld();
  const gate = script.hold("drain");
  await upgrade("w1: drain");
  await settled();
  const before = await reply(DRAINING);
  const startedAt = clock.now();
  const { journal } = await gate.reached;
  for (let pods = 100; pods > 0; pods--) {
    await journal.record("drain", { state: "running", attempt: 1, startedAt, note: `waiting for ${pods} pods` });
  }
  const after = await reply("waiting for 1 pods");
  expect(after.edits - before.edits).toBeLessThanOrEqual(1 + (clock.now() - startedAt) / 2000);
});

test("a group's members are asked for once a minute, and a failure is not remembered", async () => {
  const { slack, env } = await startWorld({ connected: false });
  let now = 0;
  const membersOf = groupLookup(env, { now: () => now });
  slack.faults.failNext({ status: 500 });
  await expect(membersOf(ON_CALL)).rejects.toMatchObject({ code: "slack-group" });
  expect(await Promise.all([membersOf(ON_CALL), membersOf(ON_CALL)])).toEqual(
    Array(2).fill([APPROVER, SECOND_APPROVER]),
  );
  expect(count(slack, "usergroups.users.list")).toBe(2);
  now = 60_000;
  await membersOf(ON_CALL);
  expect(count(slack, "usergroups.users.list")).toBe(3);
});
