import { writeFileSync } from "node:fs";
import { connect } from "node:net";
import { expect, it, onTestFinished } from "vitest";
import { textOf } from "../../src/demo/slack/stand-in.ts";
import { approver, configText } from "../runs/world.ts";
import { listen } from "../ssh/server.ts";
import { shell, slackFor } from "./shell.ts";

async function serving(start) {
  const bot = start("serve");
  onTestFinished(async () => {
    bot.signals.emit("SIGTERM");
    await bot.ended;
  });
  await bot.logs('"serving"');
  const [, url] = /"http":"(.*?)"/.exec(bot.seen.err);
  const get = (path) => fetch(url + path).then(async (answer) => `${answer.status} ${await answer.text()}`);
  return { ...bot, url, get };
}

it("starts twice on one machine, each with health and metrics on loopback", async () => {
  const { start, upkeel, env } = await shell();
  await slackFor(env);
  const [one, two] = [await serving(start), await serving(start)];
  expect(one.url).not.toBe(two.url);
  for (const { url, get } of [one, two]) {
    expect(url).toMatch(/^http:\/\/127\.0\.0\.1:/);
    expect(await Promise.all(["/healthz", "/readyz?x", "/"].map(get))).toEqual([
      "200 ok\n",
      "200 ok\n",
      expect.stringMatching(/^404/),
    ]);
  }
  const metrics = (await two.get("/metrics")).split("\n");
  expect(metrics).toEqual(
    expect.arrayContaining(["upkeel_clusters 2", "upkeel_slack_connected 1", 'upkeel_runs{state="failed"} 0']),
  );
  await expect.poll(async () => (await upkeel("status")).out).toMatch(/prod +v1\.29\.4 .*\(passed\)/);

  const taken = await upkeel(`serve --listen ${new URL(one.url).host}`);
  expect(taken).toMatchObject({ status: 1, err: expect.stringMatching(/Could not listen on .*EADDRINUSE/) });
});

it("takes up a changed file on SIGHUP, and keeps the last good one when it breaks", async () => {
  const { start, env, file } = await shell();
  const slack = await slackFor(env, { users: [{ id: approver.id, name: "approver" }] });
  const bot = await serving(start);
  writeFileSync(file, configText({}, "renamed"));
  bot.signals.emit("SIGHUP");
  await bot.logs("took up");
  writeFileSync(file, "clusters: [");
  bot.signals.emit("SIGHUP");
  await bot.logs("keeping the last good configuration");
  expect([await bot.get("/readyz"), await bot.get("/metrics")]).toEqual([
    "200 ok\n",
    expect.stringContaining("upkeel_config_valid 0"),
  ]);
  await slack.command({ user: approver.id, channel: approver.channel, text: "renamed 1.30" });
  await slack.until(() => slack.messages().some((message) => textOf(message).includes("Upgrade renamed")));
});

it("draws a waiting card again when the file changes what it says", async () => {
  const { start, env, file, clock } = await shell();
  const slack = await slackFor(env, { users: [{ id: approver.id, name: "approver" }] });
  const bot = await serving(start);
  const shows = (text) => slack.until(() => slack.messages().some((message) => textOf(message).includes(text)));
  await slack.command({ user: approver.id, channel: approver.channel, text: "prod 1.30" });
  await shows("Upgrade prod");
  writeFileSync(
    file,
    configText({ freezes: [{ from: "2027-01-01", to: "2027-01-20", zone: "UTC", reason: "Stocktaking" }] }),
  );
  bot.signals.emit("SIGHUP");
  await bot.logs("took up");
  // Edits are paced by this clock.
  clock.set("2027-01-08T12:01Z");
  await shows("Stocktaking");
});

it("stays alive but not ready while its database is away, and leaves out the figures that it cannot know", async () => {
  const { start, env } = await shell();
  await slackFor(env);
  const socket = `${decodeURIComponent(new URL(env.DATABASE_URL).hostname)}/.s.PGSQL.5432`;
  const relay = await listen((client) => {
    const server = connect(socket).on("error", () => {});
    client
      .on("close", () => server.destroy())
      .pipe(server)
      .pipe(client);
  });
  env.DATABASE_URL = `postgres://postgres@${relay.host}:${relay.port}/postgres`;
  const bot = await serving(start);
  relay.stop();
  expect([await bot.get("/healthz"), await bot.get("/readyz")]).toEqual([
    "200 ok\n",
    "503 the database does not answer\n",
  ]);
  const metrics = await bot.get("/metrics");
  expect(metrics).toContain("\nupkeel_database_up 0\n");
  expect(metrics).not.toMatch(/^upkeel_(runs|step_failures)/m);
});
