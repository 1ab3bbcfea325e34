import { expect, test } from "vitest";
import { buttonsOf, textOf } from "../../src/demo/slack/stand-in.ts";
import { judgement } from "../runs/scripted-cluster.ts";
import { APPROVER, CHANNEL, ON_CALL, REQUESTER, startWorld } from "./bot.ts";

const TERMINAL = { via: "cli", id: "ops@bastion", reason: "Slack login is down" };
const FAILURE = {
  cause: { kind: "removed-kubelet-flag", summary: "The new kubelet no longer has a flag (--container-runtime)." },
  evidence: ["kubelet[912]: failed to parse kubelet flag: unknown flag: --container-runtime", "``` <!channel>"],
  fix: "Remove the flag from `/etc/default/kubelet` on the node.",
  retry: "after-fix",
  state: "The control plane is on v1.30.3. w1 is cordoned and not Ready.",
  log: "line 1\nline 2\n",
};

test("an upgrade is one card and one thread, and only the request and its end notify anyone", async () => {
  const { slack, type, press, card, reply, thread, settled } = await startWorld();
  await type("`Prod` to 1.30 CVE &lt;!channel&gt; @here");
  const asked = await card("Needs approval");
  expect(buttonsOf(asked)).toEqual(["Approve", "Reject", "Cancel"]);
  expect(asked.pinged.toSorted()).toEqual([ON_CALL, REQUESTER]);
  for (const words of ["v1.29.4 → v1.30.3", "CVE &lt;!channel&gt;", "1 worker", "The API will be away", "<!date^"]) {
    expect(textOf(asked)).toContain(words);
  }

  await press("Approve");
  await reply("prod is upgraded to v1.30.3");
  await settled();
  expect(slack.messages().map(({ ts }) => ts)).toEqual([asked.ts]);
  expect(buttonsOf(await card("Succeeded"))).toEqual(["Roll back"]);
  expect(thread().map(({ text, pinged }) => [text, pinged])).toEqual([
    [expect.stringContaining(`Approved by <@${APPROVER}>`), []],
    ["Stage: done", []],
    ["Nodes: done", []],
    ["Verify: done", []],
    ["✅ prod is upgraded to v1.30.3.", [REQUESTER, APPROVER]],
    ["", []],
  ]);
  expect(thread().at(-1).files).toMatchObject([
    { title: "Change record", content: expect.stringContaining("approver") },
  ]);
});

test("a command is acknowledged while the cluster has yet to answer", async () => {
  const { script, type, told } = await startWorld();
  const answer = script.holdInspections();
  expect((await type("plan prod 1.30")).payload.text).toContain("Inspecting prod");
  answer();
  expect(textOf(await told("Only a plan"))).toMatch(/Nodes · 2 steps.*away briefly.*Add members/s);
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
  const { slack, runs, clock, type, press, card, form, told, reply } = await startWorld();
  await slack.command({ user: REQUESTER, teamId: "T0OUTSIDE", channel: CHANNEL, text: "staging 1.30" });
  await told("You are in another workspace");
  await type("prod 1.30");
  const message = await card("Needs approval");
  await press("Approve", REQUESTER);
  expect(textOf(await told("someone else must approve it"))).toContain(`<!subteam^${ON_CALL}>`);
  await slack.click({ user: APPROVER, teamId: "T0OUTSIDE", message, label: "Approve" });
  await told("You are in another workspace", APPROVER);
  expect(slack.current(message)).toEqual(message);

  await press("Reject", REQUESTER);
  await told("Reject needs an approver");
  expect(slack.modal(REQUESTER)).toBeUndefined();
  const view = await clock.inRealTime(() => press("Reject").then(() => form("Why?")));
  await expect(slack.submit({ user: APPROVER, view })).rejects.toThrow("is required");
  slack.faults.deliverNextTwice();
  await slack.submit({ user: APPROVER, view, values: { reason: "Not in <!channel>'s release week" } });
  await told("Reject changed nothing", APPROVER);
  await slack.click({ user: APPROVER, message, label: "Approve" });
  await told("Approve changed nothing", APPROVER);
  expect(textOf(await reply(`Rejected by <@${APPROVER}>`))).toContain("Not in &lt;!channel&gt;'s release week");
  await card(/Rejected.*release week/s);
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
  const gate = script.hold("drain");
  await upgrade("w1: drain");
  const waiting = await reply(/drain.*waiting for w1/s);
  await press("Pause", REQUESTER);
  await card("*Pausing*");
  gate.pass();
  await card("*Paused*");
  await press("Resume");
  expect((await reply("Nodes: done")).ts).toBe(waiting.ts);
});

test("a failure is explained with its log attached, and Retry in the thread finishes the run", async () => {
  const { slack, script, upgrade, card, reply, settled } = await startWorld();
  script.failing.add("swap");
  script.diagnosis = FAILURE;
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

  script.failing.clear();
  await slack.click({ user: APPROVER, message, label: "Retry" });
  await reply("is upgraded");
  await slack.until(() => buttonsOf(slack.current(message)).length === 0);
});

test("Abandon ends a failed run", async () => {
  const { script, upgrade, press, reply } = await startWorld();
  script.failing.add("swap");
  await upgrade("Failed");
  await press("Abandon");
  await reply("The upgrade of prod is abandoned");
});

test("break-glass shows in the channel, with who and why", async () => {
  const { slack, runs, script, card, reply } = await startWorld();
  script.failing.add("swap");
  await runs.request({ cluster: "prod", version: "1.30", reason: TERMINAL.reason }, TERMINAL);
  const announced = await card("Failed");
  expect(textOf(announced)).toMatch(/Break-glass.*ops@bastion.*Slack login is down/s);
  expect(announced.pinged).toEqual([]);
  expect((await reply(/no rule matched. These lines are the likeliest.*It broke/s)).pinged).toEqual([ON_CALL]);
  await runs.act("abandon", { runId: 1, token: (await runs.view(1)).token, actor: TERMINAL });
  const { ts } = await reply("Abandon asked for by ops@bastion (break-glass)");
  expect(slack.messages().map((each) => each.ts)).toEqual([announced.ts, ts]);
});

test("Roll back opens its form before the cluster answers, and reverts a failure with no new approval", async () => {
  const { slack, script, clock, upgrade, press, form, told, reply } = await startWorld();
  script.failing.add("swap");
  await upgrade("Failed");
  await clock.inRealTime(() => press("Roll back", REQUESTER).then(() => form("needs an approver", REQUESTER)));
  await told("needs an approver");

  script.unreachable = [];
  const answer = script.holdInspections();
  await clock.inRealTime(() => press("Roll back").then(() => form("Looking at the cluster")));
  answer();
  await slack.submit({ user: APPROVER, view: await form("1 ConfigMap") });
  await form("has begun");
  await reply("The upgrade of prod is rolled back");
  expect(textOf(await reply("Rollback asked for"))).toContain("Does a revert.");
});

test("a restore wants silent nodes confirmed off, the cluster's name, and a new approval", async () => {
  const { slack, runs, clock, upgrade, type, form, card, reply } = await startWorld();
  await upgrade("Succeeded");
  const refused = await clock.inRealTime(() => type("rollback prod", APPROVER).then(() => form("w2 does not answer")));
  const submit = (view, values) => slack.submit({ user: APPROVER, view, values });
  await expect(submit(refused, { "off-0": ["w2"] })).rejects.toThrow('"Route" is required');
  await expect(submit(refused, { route: "Restore" })).rejects.toThrow("has no option");
  await submit(refused, { route: "check-again", "off-0": ["w2"] });

  const view = await form("1 ConfigMap");
  expect(view.blocks.find(({ block_id }) => block_id === "route").element.initial_option.value).toBe("revert");
  await submit(view, { route: "Restore", name: "staging" });
  expect(slack.modal(APPROVER).errors).toEqual({ name: expect.stringContaining("prod") });
  expect((await runs.view(1)).state).toBe("succeeded");

  await submit(view, { route: "Restore", name: " `Prod` " });
  await form("waits for approval");
  expect(textOf(await card("Restore needs approval"))).toContain("1 ConfigMap");
  expect((await reply("on prod needs approval")).pinged).toEqual([ON_CALL]);
  await reply("Confirmed off: w2.");
});

test("a break-glass approval of a request made in Slack shows in the channel", async () => {
  const { slack, runs, type, card, reply } = await startWorld();
  await type("prod 1.30");
  await card();
  await runs.act("approve", { runId: 1, token: (await runs.view(1)).token, actor: TERMINAL });
  const { ts } = await reply("Approved by ops@bastion (break-glass)");
  expect(slack.messages().map((each) => each.ts)).toContain(ts);
});

test("Approve asks for a reason when it would accept a blocker, and the thread says who accepted what", async () => {
  const { slack, script, runs, clock, type, press, card, form, told, reply } = await startWorld();
  script.findings = [judgement("addon")];
  await type("prod 1.30");
  await card(/Approving accepts 1 blocker.*addon is in doubt. \(can be accepted\)/s);
  await press("Approve", REQUESTER);
  await told("someone else must approve it");
  expect(slack.modal(REQUESTER)).toBeUndefined();

  const view = await clock.inRealTime(() => press("Approve").then(() => form("The addon is in doubt.")));
  const submit = (actor) => slack.submit({ user: APPROVER, view, values: { reason: "Tested <!channel>" }, ...actor });
  await expect(submit({ values: {} })).rejects.toThrow("is required");
  await submit({ teamId: "T0OUTSIDE" });
  await told("You are in another workspace", APPROVER);
  expect((await runs.view(1)).state).toBe("needs-approval");
  await submit();
  const accepted = await reply(`Approved by <@${APPROVER}>`);
  expect(textOf(accepted)).toContain("Accepted addon, because: Tested &lt;!channel&gt;\nThe addon is in doubt.");
  await card("Succeeded");
  await submit();
  await told("Approve changed nothing", APPROVER);
});

test("findings that do not fit follow in the thread, or in further answers to plan", async () => {
  const { slack, script, type, card, told, reply, thread } = await startWorld();
  const summaries = Array.from({ length: 60 }, (_, index) => `Risk ${index}: ${"long ".repeat(60)}`);
  script.findings = summaries.map((summary) => ({ id: "risk", severity: "warning", summary, fix: "Mend it." }));
  const risksIn = (messages) => messages.flatMap((each) => textOf(each).match(/Risk \d+: (long ){60}/g) ?? []);
  await type("plan prod 1.30");
  await told("Risk 59");
  expect(risksIn(slack.ephemerals(REQUESTER))).toEqual(summaries);
  await type("prod 1.30");
  await reply("Risk 59");
  expect(risksIn([await card("more in the thread"), ...thread()])).toEqual(summaries);
});

test("a rollback form whose losses no longer hold starts nothing, and is shown again", async () => {
  const { slack, script, runs, clock, upgrade, press, form, card, reply } = await startWorld();
  script.unreachable = [];
  await upgrade("Succeeded");
  const submit = (view) => slack.submit({ user: APPROVER, view, values: { route: "Restore", name: "prod" } });
  const old = await clock.inRealTime(() => press("Roll back").then(() => form("1 ConfigMap")));
  script.loses = Array.from(
    { length: 100 },
    (_, index) => `kind${index}.example.com: 1 created since, and will vanish`,
  );
  await submit(old);
  const fresh = await form(/losses have changed.*kind99/s);
  expect(fresh.blocks.find(({ block_id }) => block_id === "route").element.initial_option).toBeUndefined();
  expect((await runs.view(1)).state).toBe("succeeded");
  await submit(fresh);
  await card(/Restore needs approval.*more in the thread/s);
  await reply(/It loses, continued.*kind99/s);
});
