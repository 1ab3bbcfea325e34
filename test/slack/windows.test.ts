import { expect, test } from "vitest";
import { buttonsOf, textOf } from "../../src/demo/slack/stand-in.ts";
import { APPROVER, cluster, ON_CALL, REQUESTER, SECOND_APPROVER, startWorld } from "./bot.ts";

const FRIDAY = "2027-01-08T12:00Z";
const WEEKENDS = 'windows: [{ days: [sat, sun], from: "02:00", to: "06:00", zone: Europe/Berlin }]';

/** The markup that Slack shows in each reader's zone. */
const date = (time) => `<!date^${Date.parse(time) / 1000}^`;

test("a run pauses when its window closes, and resumes in the next one after a restart", async () => {
  const world = await startWorld({ at: FRIDAY, yaml: `clusters: { prod: ${cluster(WEEKENDS)} }` });
  const { script, type, press, card, reply, goTo, restart, thread, settled } = world;
  await type("prod 1.30");
  const asked = textOf(await card("Needs approval"));
  expect(asked).toContain(`*Starts:* ${date("2027-01-09T01:00Z")}`);
  expect(asked).toMatch(/\*Takes:\* about .*\n\*Fits\* the window of 4 h/);
  await press("Approve");
  await card("Waiting for the window");

  await goTo("2027-01-09T00:50Z");
  const reminder = await reply("starts soon");
  expect(textOf(reminder)).toContain(date("2027-01-09T01:00Z"));
  expect(reminder.pinged).toEqual([REQUESTER, APPROVER]);
  expect(script.calls).not.toContain("drain");

  const drain = script.hold("drain");
  await goTo("2027-01-09T01:00Z");
  await drain.reached;
  await goTo("2027-01-09T05:00Z");
  await card("stopping* at the next safe point");
  drain.pass();
  await reply("Stopped until the next window");
  await card(`*Goes on:* ${date("2027-01-10T01:00Z")}`);
  expect(script.calls.slice(-2)).toEqual(["drain", "swap"]);

  await restart();
  await goTo("2027-01-09T23:00Z");
  expect(script.calls).not.toContain("verify");
  await goTo("2027-01-10T01:00Z");
  await card("Succeeded");
  await settled();
  const steps = ["fetch", "drain", "swap", "verify"];
  expect(script.calls.filter((call) => steps.includes(call))).toEqual(steps);
  expect(thread().filter(({ text }) => /Starting soon|Stopped until|is upgraded/.test(text))).toHaveLength(3);
});

test("a version goes through staging, its soak, two approvals, a freeze and an emergency window to prod", async () => {
  const prod = cluster(`approvals: 2, after: { cluster: staging, soak: 24h }, ${WEEKENDS}`);
  const world = await startWorld({ at: FRIDAY, yaml: `clusters: { staging: ${cluster()}, prod: ${prod} }` });
  const { slack, runs, script, type, told, titled, card, goTo, reply, settled } = world;
  const approve = async (words, user) => slack.click({ user, message: await titled(words), label: "Approve" });

  await type("prod 1.30 CVE-2027-1");
  await told(/Blocked, so nothing was requested.*⛔.*staging/s);
  await type("staging 1.30 CVE-2027-1");
  const verify = script.hold("verify");
  await approve("Upgrade staging", APPROVER);
  await verify.reached;
  // Before the run ends: a look that found the old version after that would void the soak.
  script.clusters.staging = { version: "v1.30.3" };
  verify.pass();
  await card("Succeeded", "staging");

  await goTo("2027-01-09T11:00Z");
  await type("prod 1.30 too early", SECOND_APPROVER);
  await told(/Blocked, so nothing was requested.*⛔.*staging/s, SECOND_APPROVER);

  await goTo("2027-01-09T14:00Z");
  await type("prod 1.30 CVE-2027-1");
  await approve("Upgrade prod", APPROVER);
  await card("1 of 2 so far");
  await approve("Upgrade prod", SECOND_APPROVER);
  await card(`*Starts:* ${date("2027-01-10T01:00Z")}`);
  await card("Waiting for the window");

  await type("freeze prod until monday =winter sale");
  expect(textOf(await titled("Freeze of prod: in force"))).toContain(date("2027-01-11T23:00Z"));
  await card(`*Starts:* ${date("2027-01-16T01:00Z")}`);
  await goTo("2027-01-10T01:30Z");

  await type("window prod now 2h the CVE is being exploited");
  const emergency = await titled("Emergency window for prod: needs approval");
  expect(textOf(emergency)).toMatch(/It overrides 1 freeze.*=winter sale/s);
  expect(emergency.pinged).toContain(ON_CALL);
  await approve("Emergency window", APPROVER);
  await slack.until(() => textOf(slack.current(emergency)).includes("1 of 2 so far"));
  expect((await runs.latest("prod")).state).toBe("waiting");
  await approve("Emergency window", SECOND_APPROVER);
  await reply("prod is upgraded to v1.30.3");
  await settled();

  const rows = await runs.audit();
  const decisions = rows.filter(({ who, action }) => who || action === "succeeded");
  expect(decisions.map((row) => [row.cluster, row.subject, row.action, row.who, row.overrode, row.reason])).toEqual([
    ["staging", "run", "requested", "requester", "", "CVE-2027-1"],
    ["staging", "run", "approved", "approver", "", ""],
    ["staging", "run", "succeeded", "", "", ""],
    ["prod", "run", "requested", "requester", "", "CVE-2027-1"],
    ["prod", "run", "approved", "approver", "", ""],
    ["prod", "run", "approved", "second approver", "", ""],
    ["prod", "freeze", "froze", "requester", "", "=winter sale"],
    ["prod", "window", "requested", "requester", "", "the CVE is being exploited"],
    ["prod", "window", "approved", "approver", "freeze", ""],
    ["prod", "window", "approved", "second approver", "freeze", ""],
    ["prod", "run", "succeeded", "", "", ""],
  ]);
  const approval = decisions[5];
  expect([approval.planHash, approval.configHash]).toEqual(
    Array(2).fill(expect.stringMatching(/^sha256:[\da-f]{64}$/)),
  );
  const { content } = slack.files().at(-1);
  for (const words of ["second approver", "=winter sale", "the CVE is being exploited", approval.planHash]) {
    expect(content).toContain(words);
  }
});

test("a time is read in the typist's and the cluster's zone, and refused when the two disagree", async () => {
  const { slack, type, told, titled } = await startWorld({
    at: FRIDAY,
    yaml: `clusters: { prod: ${cluster(WEEKENDS)} }`,
  });
  await type("window prod mon 02:00 2h a fix", APPROVER);
  await told("could mean 2027-01-11 02:00 Europe/Berlin or 2027-01-11 02:00 America/New_York", APPROVER);
  await type("window prod mon 02:00 2h");
  await told("Which reason?");
  expect(slack.messages()).toEqual([]);

  await type("window prod “mon 02:00” `2h` a fix");
  const message = await titled("One-off window for prod: needs approval");
  expect(textOf(message)).toContain(date("2027-01-11T01:00Z"));
  await slack.click({ user: APPROVER, message, label: "Approve" });
  await titled("One-off window for prod: approved");
  await type("windows prod");
  const starts = /Next windows.*?(?=\*Approved)/s.exec(textOf(await told("Change windows of prod")))[0];
  expect(starts.match(/<!date\^\d+\^/g).slice(0, 4)).toEqual(
    ["09", "10", "11", "16"].map((day) => date(`2027-01-${day}T01:00Z`)),
  );
});

test("without users:read a time needs its zone, and a length needs none", async () => {
  const scopes = ["commands", "chat:write", "usergroups:read", "channels:history"];
  const world = await startWorld({ at: FRIDAY, scopes, yaml: `clusters: { prod: ${cluster(WEEKENDS)} }` });
  world.expectRefusals("missing_scope");
  await world.type("freeze prod until monday a sale");
  await world.told('which time zone "monday" is meant in');
  await world.type("freeze prod 3d a sale");
  await world.titled("Freeze of prod: in force");
});

test("only an approver lifts a freeze, which shows in the channel, and one from upkeel.yaml stays", async () => {
  const freezes = "freezes: [{ from: 2027-01-08, to: 2027-01-08, zone: UTC, reason: audit }]";
  const { slack, type, told, titled } = await startWorld({
    at: FRIDAY,
    yaml: `clusters: { prod: ${cluster(freezes)} }`,
  });
  await type("freeze prod 3d an incident");
  expect(buttonsOf(await titled("Freeze of prod: in force"))).toEqual([]);
  await type("unfreeze prod");
  await told("needs an approver");
  await type("unfreeze prod it is over", APPROVER);
  await told(/Lifted 1 freeze.*upkeel.yaml still holds.*audit/s, APPROVER);
  await titled("Freeze of prod: lifted");
  await slack.until(() => slack.messages().some((each) => /Freeze of prod lifted by.*it is over/s.test(textOf(each))));
});
