import { setTimeout as delay } from "node:timers/promises";
import { afterAll, beforeAll, expect, test } from "vitest";
import { startBot } from "../../src/cli/bot.ts";
import { APPROVER, CHANNEL, REQUESTER, startStage } from "../../src/demo/demo.ts";
import { scenario } from "../../src/demo/scenario.ts";
import { buttonsOf, textOf } from "../../src/demo/slack/stand-in.ts";
import { createLog } from "../../src/runtime/log.ts";
import { testDatabase } from "../store/test-database.ts";

/** Slack's rate limits pass quickly, except while a form opens: its trigger lasts only 3 s. */
const time = { now: Date.now(), stands: false };
const ticking = setInterval(() => Object.assign(time, { now: time.now + (time.stands ? 0 : 500) }), 10);
const clock = { now: () => time.now, sleep: (ms, signal) => delay(ms / 50, undefined, { signal }) };

let [stage, slack] = [null, null];

beforeAll(async () => {
  const parts = { startBot, clock, database: await testDatabase(), log: createLog("silent") };
  stage = await startStage({ ...scenario(Number.POSITIVE_INFINITY), ...parts });
  slack = stage.slack;
});

afterAll(() => stage.stop().finally(() => clearInterval(ticking)));

const type = (text) => slack.command({ user: REQUESTER, channel: CHANNEL, text });
const newestCard = () => slack.messages().findLast(({ thread_ts, text }) => !thread_ts && text.startsWith("Upgrade "));
const reaches = (state) => slack.until(() => newestCard()?.text.endsWith(`: ${state}`) && textOf(newestCard()), 50_000);
const told = (words) => slack.until(() => slack.transcript().includes(words));

async function press(label, user = APPROVER) {
  const message = await slack.until(() => newestCard() && buttonsOf(newestCard()).includes(label) && newestCard());
  await slack.click({ user, message, label });
}

test("prod is upgraded once someone other than the requester approves", async () => {
  await type("prod v1.30.9");
  expect(await reaches("needs approval")).toContain("emptyDir data of 2 pods");
  await press("Approve", REQUESTER);
  await told("someone else must approve it");
  await press("Approve");
  await reaches("succeeded");
  await type("prod v1.30.9");
  await told("prod is already on v1.30.9");
});

test("edge is blocked by its budget", async () => {
  await type("edge v1.30.9");
  await told("No eviction can ever be allowed by PodDisruptionBudget shop/orders");
  expect(newestCard().text).not.toContain("edge");
});

test("a frozen cluster is upgraded in an emergency window, with a go-ahead after its canary", async () => {
  await type("payments patch");
  expect(await reaches("needs approval")).toMatch(
    /Frozen.*Canary.*Before each node\*\n• run "leave the load balancer" on the node/s,
  );
  await press("Approve");
  await told("Waiting for a freeze to end");
  await type("window payments now 1h CVE");
  const message = await slack.until(() => slack.messages().find(({ text }) => text.startsWith("Emergency window")));
  await slack.click({ user: APPROVER, message, label: "Approve" });
  await press("Resume");
  await reaches("succeeded");
});

test("the group's card has a plan for each of the other distributions", async () => {
  await type("shops patch");
  const card = await slack.until(() => slack.messages().find(({ text }) => text.startsWith("Patch of group")));
  expect(textOf(card).match(/→ \S+/g)).toEqual(["+k3s1", "", "", "+rke2r1"].map((build) => `→ v1.29.15${build}`));
});

test("staging fails and is rolled back, then fails again and is retried", async () => {
  await type("staging v1.30.9");
  await press("Approve");
  expect(await reaches("failed")).toContain("Swap is on");
  time.stands = true;
  await press("Roll back");
  const view = await slack.until(() => [slack.modal(APPROVER)].find((form) => form?.submit));
  time.stands = false;
  await slack.submit({ user: APPROVER, view });
  await reaches("rolled back");

  await type("staging v1.30.9");
  await press("Approve");
  await reaches("failed");
  await press("Retry");
  await reaches("succeeded");
  await type("staging v1.30.9");
  await told("staging is already on v1.30.9");
});
