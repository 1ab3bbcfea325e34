import { readFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { startSlackStandIn } from "../../src/demo/slack/stand-in.ts";
import { botClient } from "../../src/slack/client.ts";

async function clientWith(scopes) {
  const slack = await startSlackStandIn({ users: [{ id: "U0APPROVER", name: "approver" }], channels: [], scopes });
  onTestFinished(() => slack.close());
  return botClient({ SLACK_BOT_TOKEN: slack.botToken, SLACK_API_URL: slack.apiUrl });
}

test("the stand-in grants the manifest's scopes, and no others", async () => {
  const manifest = parse(readFileSync("deploy/slack-manifest.yaml", "utf8"));
  const { response_metadata } = await (await clientWith(undefined)).auth.test();
  expect(response_metadata.scopes.toSorted()).toEqual(manifest.oauth_config.scopes.bot.toSorted());
});

test("a method is refused without its scope", async () => {
  const client = await clientWith(["commands", "chat:write"]);
  await expect(client.users.info({ user: "U0APPROVER" })).rejects.toThrow("missing_scope");
});
