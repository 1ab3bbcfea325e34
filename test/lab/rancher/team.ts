import { expect } from "vitest";
import { textOf } from "../../../src/demo/slack/stand-in.ts";
import { APPROVER, allReadyOn, apiVersion, nodeStates, REQUESTER } from "../team.ts";
import { TOKEN } from "./installer.ts";

export async function expectAllOn(cluster, version) {
  expect(await nodeStates(cluster)).toEqual(allReadyOn(cluster, version));
  expect(await apiVersion(cluster)).toBe(version);
}

/** Rolls a successful run back by its restore, which has to name and lose a write that came after the snapshot. */
export async function restoreTo(team, cluster, version) {
  await cluster.kubectl("create", "configmap", "from-after");
  await team.type("rollback prod", REQUESTER);
  const form = await team.form(REQUESTER);
  expect(textOf(form)).toMatch(/configmaps: 1 created since, and will vanish \(default\/from-after\)/);
  await team.slack.submit({ user: REQUESTER, view: form, values: { route: "Restore", name: "prod" } });
  await team.press("Approve", APPROVER);
  await team.reaches("rolled back");
  await expectAllOn(cluster, version);
  expect(await cluster.kubectl("get", "configmaps")).not.toContain("from-after");
}

/** Looks in Slack, the bot's log, and the text of every row in its database. */
export async function expectTokenKept(team) {
  const tables = await team.sql(
    "SELECT query_to_xml(format('SELECT * FROM %I', tablename), true, false, '')::text FROM pg_tables WHERE schemaname = current_schema()",
  );
  const said = JSON.stringify([tables, team.slack.messages(), team.bots.map(({ log }) => log)]);
  expect(JSON.stringify(tables)).toContain("dataDir");
  expect(said.includes(TOKEN)).toBe(false);
}
