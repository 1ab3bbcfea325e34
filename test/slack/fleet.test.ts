import { expect, test } from "vitest";
import { buttonsOf, textOf } from "../../src/demo/slack/stand-in.ts";
import { planFor } from "../runs/scripted-cluster.ts";
import { APPROVER, cluster, configOf, ON_CALL, REQUESTER, SECOND_APPROVER, startWorld } from "./bot.ts";

const FRIDAY = "2027-01-08T12:00Z";
const GROUP = `groups: { shops: [[test], [eu], [us]] }
clusters: { test: ${cluster()}, eu: ${cluster(`notify: [${SECOND_APPROVER}]`)}, us: ${cluster()} }`;

/** Scripted clusters can go only to v1.30.3. */
function onePatchBehind(script, ...names) {
  for (const name of names) script.clusters[name] = { version: "v1.30.1", plan: { from: "v1.30.1" } };
}

test("a group has one card and one approval, and halts at its first failure", async () => {
  const { slack, script, runs, type, titled, posted, card } = await startWorld({ yaml: GROUP });
  onePatchBehind(script, "test", "eu", "us");
  script.failing.add("eu: swap");
  expect((await type("shops patch CVE-2027-1")).payload.text).toContain("Inspecting each cluster of shops");
  const message = await titled("Patch of group shops: needs approval");
  expect(textOf(message)).toMatch(
    /Ring 1.*test\* v1.30.1 → v1.30.3.*Ring 3.*us\*.*⚠️ test, eu, us: The API will be away/s,
  );
  expect(textOf(await posted("*Each cluster's plan*"))).toMatch(/\*test\*.*Starts.*\*eu\*.*Earliest start.*\*us\*/s);
  expect(slack.messages()).toHaveLength(1);

  await slack.click({ user: APPROVER, message, label: "Approve" });
  expect((await posted("has halted.")).pinged).toEqual([REQUESTER, APPROVER, SECOND_APPROVER]);
  expect((await posted("Upgrade of eu failed")).pinged).toEqual([REQUESTER, APPROVER, SECOND_APPROVER]);
  expect((await posted("test is upgraded")).pinged).toEqual([]);
  expect(textOf(await titled("shops: halted"))).toMatch(/✅ \*test\*.*❌ \*eu\*.*▫️ \*us\*/s);
  await card("*Part of:* group shops", "eu");
  expect(await runs.history("us")).toEqual([]);
});

test("a group with a blocked cluster asks for nothing, and a waiting one is nudged and can be rejected", async () => {
  const world = await startWorld({ at: FRIDAY, yaml: GROUP });
  const { slack, script, clock, type, told, titled, posted, form, goTo } = world;
  onePatchBehind(script, "test", "eu", "us");
  script.clusters.us.findings = [{ id: "disk", severity: "blocker", summary: "w1 has no space.", fix: "Free 2 GB." }];
  await type("shops patch");
  await told(/1 of the 3 clusters.*\*us\*: w1 has no space/s);

  script.clusters.us.findings = [];
  await type("shops patch");
  const message = await titled("shops: needs approval");
  await goTo("2027-01-08T23:00Z");
  expect((await posted("is still waiting for approval")).pinged).toEqual([ON_CALL]);
  const view = await clock.inRealTime(() =>
    slack.click({ user: APPROVER, message, label: "Reject" }).then(() => form("Why?")),
  );
  await slack.submit({ user: APPROVER, view, values: { reason: "Next week" } });
  expect(textOf(await titled("shops: rejected"))).toContain("Next week");
});

test("status tells each reader what waits for them, and follows a config that is replaced", async () => {
  const { script, config, worker, type, card, told } = await startWorld();
  script.clusters.staging = { version: "v1.28.2", newestPatch: "v1.28.15" };
  await type("status staging");
  await told("*Newer patch:* v1.28.15");
  await type("prod 1.30");
  await card("Needs approval");
  await worker.survey();
  await Promise.all([type("status"), type("status", APPROVER)]);
  expect(textOf(await told("3 clusters"))).not.toContain("Waiting for you");
  expect(textOf(await told("3 clusters", APPROVER))).toMatch(
    /Waiting for you\*\n✋ prod: needs approval.*\*staging\*\nv1.28.2 · newer patch: v1.28.15.*end of life since 2024-10/s,
  );

  Object.assign(config, configOf(`clusters: { added: ${cluster()} }`));
  await type("windows added");
  await told("Change windows of added");
});

test("the bare command opens a form that offers 300 clusters, marks a bad version and makes a request", async () => {
  const names = Array.from({ length: 299 }, (_, index) => `c${index}`);
  const yaml = `clusters:\n${[...names, "prod"].map((name) => `  ${name}: ${cluster()}`).join("\n")}`;
  const { slack, clock, type, form, card } = await startWorld({ yaml });
  const view = await clock.inRealTime(() => type("").then(() => form("The next minor", REQUESTER)));
  expect(view.blocks[0].element.option_groups.flatMap(({ options }) => options)).toHaveLength(300);
  const submit = (values) => slack.submit({ user: REQUESTER, view, values: { cluster: "prod", ...values } });
  await submit({ version: "other", other: "1,30" });
  expect(slack.modal(REQUESTER).errors).toEqual({ other: expect.stringContaining("Did you mean v1.30?") });
  await submit({ other: "1.30" });
  expect(slack.modal(REQUESTER).errors).toEqual({ other: expect.stringContaining("Another version") });
  await submit({ version: "minor", reason: "A fix" });
  await card(/v1.29.4 → v1.30.3.*A fix/s);
  await form("Requested.", REQUESTER);
});

test("a canary's go-ahead calls on the approvers, and Resume gives it", async () => {
  const { slack, script, upgrade, reply, card } = await startWorld();
  const { stages } = planFor("prod");
  stages[2].lanes[0].steps[0].question = "The canary w1 is done. Go on?";
  script.clusters.prod = { plan: { stages } };
  await upgrade(/Needs a go-ahead.*The canary w1 is done/s);
  const message = await reply("on prod needs a go-ahead");
  expect(message.pinged).toEqual([ON_CALL]);
  await slack.click({ user: APPROVER, message, label: "Resume" });
  await card("Succeeded");
  await slack.until(() => buttonsOf(slack.current(message)).length === 0);
});
