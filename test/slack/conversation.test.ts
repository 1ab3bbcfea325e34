import { expect, test } from "vitest";
import { buttonsOf, textOf } from "../../src/demo/slack/stand-in.ts";
import { APPROVER, CHANNEL, ON_CALL, REQUESTER, startWorld } from "./bot.ts";
import { FAILURE } from "./scripted-cluster.ts";

const TERMINAL = { via: "cli", id: "ops@bastion", reason: "Slack login is down" };

test("an upgrade is one card and one thread, and only the request and its end notify anyone", async () => {
  const { slack, type, press, card, reply, thread, settled } = await startWorld();
  await type("`Prod` to 1.30 CVE &lt;!channel&gt; @here");
  const asked = await card("Needs approval");
  expect(buttonsOf(asked)).toEqual(["Approve", "Reject", "Cancel"]);
  expect(asked.pinged.toSorted()).toEqual([ON_CALL, REQUESTER]);
  for (const words of ["v1.29.4 → v1.30.9", "CVE &lt;!channel&gt;", "2 workers", "The API will be away", "<!date^"]) {
    expect(textOf(asked)).toContain(words);
  }

  await press("Approve");
  await reply("prod is upgraded to v1.30.9");
  await settled();
  expect(slack.messages().map(({ ts }) => ts)).toEqual([asked.ts]);
  expect(buttonsOf(await card("Succeeded"))).toEqual(["Roll back"]);
  expect(thread().map(({ text, pinged }) => [text, pinged])).toEqual([
    [expect.stringContaining(`Approved by <@${APPROVER}>`), []],
    ["Stage: done", []],
    ["Back up: done", []],
    ["Control plane to v1.30.9: done", []],
    ["Nodes: done", []],
    ["Verify: done", []],
    ["✅ prod is upgraded to v1.30.9.", [REQUESTER, APPROVER]],
  ]);
});

test("a command is acknowledged while the cluster has yet to answer", async () => {
  const { script, type, told } = await startWorld();
  const answer = script.holdInspections();
  expect((await type("plan prod 1.30")).payload.text).toContain("Inspecting prod");
  answer();
  expect(textOf(await told("Only a plan"))).toMatch(/Nodes · 4 steps.*away briefly.*Add members/s);
});

test("bad input and a blocker get one answer each, and start nothing", async () => {
  const { slack, script, runs, type, told } = await startWorld();
  for (const text of ["prdo 1.30", "prod 1.x.y", "hlep"]) await type(text);
  expect(slack.ephemerals(REQUESTER).map(({ text }) => text)).toEqual([
    expect.stringContaining('Did you mean "prod"?'),
    expect.stringContaining("is not a Kubernetes release"),
    expect.stringContaining("Did you mean `help`?"),
  ]);
  script.findings = [{ id: "disk", severity: "blocker", summary: "w1 has no space.", fix: "Free 2 GB." }];
  await type("prod 1.30");
  expect(textOf(await told("Blocked, so nothing was requested"))).toContain("Free 2 GB.");
  expect(await runs.history("prod")).toEqual([]);
});

test("the requester, another workspace and a stale card change nothing, and are told why", async () => {
  const { slack, runs, type, press, card, told, reply } = await startWorld();
  await slack.command({ user: REQUESTER, teamId: "T0OUTSIDE", channel: CHANNEL, text: "staging 1.30" });
  await told("You are in another workspace");
  await type("prod 1.30");
  const message = await card("Needs approval");
  await press("Approve", REQUESTER);
  expect(textOf(await told("someone else must approve it"))).toContain(`<!subteam^${ON_CALL}>`);
  await slack.click({ user: APPROVER, teamId: "T0OUTSIDE", message, label: "Approve" });
  await told("You are in another workspace", APPROVER);
  expect(slack.current(message)).toEqual(message);

  slack.faults.deliverNextTwice();
  await press("Reject");
  await told("Reject changed nothing", APPROVER);
  await slack.click({ user: APPROVER, message, label: "Approve" });
  await told("Approve changed nothing", APPROVER);
  await reply(`Rejected by <@${APPROVER}>`);
  expect((await runs.view(1)).events.map(({ kind }) => kind)).toEqual(["requested", "rejected"]);
  expect(await runs.history("staging")).toEqual([]);
});

test("the requester cancels, and status and history link to the cards", async () => {
  const { slack, type, press, card, told } = await startWorld();
  await type("prod 1.30 first try");
  await press("Cancel", REQUESTER);
  const { ts } = await card("Cancelled");
  const link = `<${new URL(slack.apiUrl).origin}/archives/${CHANNEL}/p${ts.replace(".", "")}|run 1>`;
  await Promise.all(["history prod", "status", "status prod"].map((text) => type(text)));
  expect(textOf(await told("first try"))).toContain(link);
  expect(textOf(await told("3 clusters"))).toContain(link);
  expect(textOf(await told("2 on v1.29.4"))).toContain("*Not ready:* w2");
});

test("the thread shows what a step waits for, and Pause and Resume stop and start it", async () => {
  const { script, upgrade, press, card, reply } = await startWorld();
  script.waitAt = "nodes/w2/drain";
  await upgrade("w2: drain");
  const waiting = await reply("PDB shop/web allows no disruption");
  await press("Pause", REQUESTER);
  await card("*Paused*");
  script.waitAt = "";
  await press("Resume");
  expect((await reply("Nodes: done")).ts).toBe(waiting.ts);
});

test("a failure is explained with its log attached, and Retry in the thread finishes the run", async () => {
  const { slack, script, upgrade, card, reply, settled } = await startWorld();
  script.failAt = "nodes/w1/swap";
  await upgrade("*Failed* on w1: swap");
  const message = await reply("failed on w1: swap");
  const { cause, evidence, fix, state } = FAILURE;
  for (const words of [cause.summary, evidence[0], fix, state, "only after the fix"]) {
    expect(textOf(message)).toContain(words);
  }
  expect(message.pinged).toEqual([REQUESTER, APPROVER]);
  expect(buttonsOf(message)).toEqual(["Retry", "Roll back", "Abandon"]);
  await settled();
  expect(slack.thread(await card()).at(-1).files).toMatchObject([{ content: FAILURE.log }]);

  script.failAt = "";
  await slack.click({ user: APPROVER, message, label: "Retry" });
  await reply("is upgraded");
  await slack.until(() => buttonsOf(slack.current(message)).length === 0);
});

test("Abandon ends a failed run", async () => {
  const { script, upgrade, press, reply } = await startWorld();
  script.failAt = "nodes/w1/swap";
  await upgrade("Failed");
  await press("Abandon");
  await reply("The upgrade of prod is abandoned");
});

test("break-glass shows in the channel, with who and why", async () => {
  const { slack, runs, script, card, reply } = await startWorld();
  script.failAt = "nodes/w1/swap";
  await runs.request({ cluster: "prod", version: "1.30", reason: TERMINAL.reason }, TERMINAL);
  const announced = await card("Failed");
  expect(textOf(announced)).toMatch(/Break-glass.*ops@bastion.*Slack login is down/s);
  expect(announced.pinged).toEqual([]);
  expect((await reply("failed on w1")).pinged).toEqual([ON_CALL]);
  await runs.act("abandon", { runId: 1, token: (await runs.view(1)).token, actor: TERMINAL });
  const { ts } = await reply("Abandon asked for by ops@bastion (break-glass)");
  expect(slack.messages().map((each) => each.ts)).toEqual([announced.ts, ts]);
});

test("Roll back opens its form before the cluster answers, and reverts a failure with no new approval", async () => {
  const { slack, script, clock, upgrade, press, form, told, reply } = await startWorld();
  script.failAt = "nodes/w1/swap";
  await upgrade("Failed");
  await clock.inRealTime(() => press("Roll back", REQUESTER).then(() => form("needs an approver", REQUESTER)));
  await told("needs an approver");

  const answer = script.holdInspections();
  await clock.inRealTime(() => press("Roll back").then(() => form("Looking at the cluster")));
  answer();
  await slack.submit({ user: APPROVER, view: await form("3 objects written since the snapshot") });
  await form("has begun");
  await reply("The upgrade of prod is rolled back");
  expect(textOf(await reply("Rollback asked for"))).toContain("The nodes go back.");
});

test("a restore wants silent nodes confirmed off, the cluster's name, and a new approval", async () => {
  const { slack, script, runs, clock, upgrade, type, form, card, reply } = await startWorld();
  await upgrade("Succeeded");
  script.unreachable = ["w2"];
  const refused = await clock.inRealTime(() => type("rollback prod", APPROVER).then(() => form("w2 did not answer")));
  const submit = (view, values) => slack.submit({ user: APPROVER, view, values });
  await expect(submit(refused, { "off-0": ["w2"] })).rejects.toThrow('"Route" is required');
  await expect(submit(refused, { route: "Restore" })).rejects.toThrow("has no option");
  await submit(refused, { route: "check-again", "off-0": ["w2"] });

  const view = await form("3 objects");
  expect(view.blocks.find(({ block_id }) => block_id === "route").element.initial_option.value).toBe("revert");
  await submit(view, { route: "Restore", name: "staging" });
  expect(slack.modal(APPROVER).errors).toEqual({ name: expect.stringContaining("prod") });
  expect((await runs.view(1)).state).toBe("succeeded");

  await submit(view, { route: "Restore", name: " `Prod` " });
  await form("waits for approval");
  expect(textOf(await card("Restore needs approval"))).toContain("3 objects written since the snapshot");
  expect((await reply("on prod needs approval")).pinged).toEqual([ON_CALL]);
  await reply("Confirmed off: w2.");
});
