import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { listen, trust } from "../ssh/server.ts";
import { machinesFor } from "./machines.ts";
import { shell, slackFor } from "./shell.ts";

async function patient(wanted, { slack = {}, prod = {} } = {}) {
  const place = await shell();
  const machines = await machinesFor(place, wanted);
  const standIn = await slackFor(place.env, { groups: [{ id: "S0APPROVERS", users: [] }], ...slack });
  const known = Object.entries(machines).filter(([name]) => name !== "stranger");
  writeFileSync(join(place.directory, "hosts"), known.map(([, each]) => trust(each, each.key)).join(""));
  const clusters = { prod: { hosts: [machines.cp1.at], approvers: ["S0APPROVERS"], ...prod } };
  const ssh = { user: "ops", identityFile: "key", knownHosts: "hosts" };
  writeFileSync(place.file, JSON.stringify({ slack: { channel: "C0123456789" }, ssh, clusters }));
  async function problems() {
    const { status, out } = await place.upkeel("doctor --json");
    const { ok, checks } = JSON.parse(out);
    expect([status, ok]).toEqual([1, false]);
    const bad = checks.filter((check) => check.status !== "ok");
    return Object.fromEntries(
      bad.map(({ kind, subject, summary, fix = "" }) => [`${kind} ${subject}`.trim(), `${summary} ${fix}`]),
    );
  }
  return { ...place, ...machines, standIn, problems };
}

const like = (patterns) =>
  Object.fromEntries(Object.entries(patterns).map(([key, pattern]) => [key, expect.stringMatching(pattern)]));

it("passes a sound setup, and neither posts nor opens a socket", async () => {
  const { upkeel, standIn } = await patient({ cp1: {}, w1: {} });
  const { status, out } = await upkeel("doctor");
  expect([status, out]).toEqual([
    0,
    expect.stringMatching(/ok +slack scopes.*ok +api prod cp1 .*root on 2 machines.*Nothing to mend/s),
  ]);
  expect([standIn.messages(), standIn.connections()]).toEqual([[], 0]);
});

it("names every fault in one go, each with its fix", async () => {
  const sudo = "echo 'sudo: a password is required' >&2; exit 1";
  const { problems, cp2 } = await patient(
    { cp1: {}, cp2: {}, w1: { sudo }, stranger: {} },
    {
      slack: { scopes: ["commands", "chat:write", "channels:history", "groups:history", "usergroups:read"] },
      prod: { channel: "C0ELSEWHERE", notify: ["S0NOSUCHGROUP"], paging: { urlEnv: "PAGING_URL" } },
    },
  );
  cp2.api.down = true;
  expect(await problems()).toEqual(
    like({
      "config PAGING_URL": /is not set/,
      "slack scopes": /lacks files:write.*reinstall/,
      "slack channel C0ELSEWHERE": /channel_not_found.*\/invite/,
      "slack group S0NOSUCHGROUP": /Copy group ID/,
      "api prod cp2": /did not answer.*kubectl/,
      "sudo prod w1": /wants a password.*NOPASSWD/,
      "ssh prod stranger": /SHA256:.* is not in .*ssh-keyscan/,
    }),
  );
});

it("refuses a paging variable that holds no URL, and takes one in quotes", async () => {
  const { problems, env, upkeel } = await patient({ cp1: {} }, { prod: { paging: { urlEnv: "PAGING_URL" } } });
  env.PAGING_URL = "pager.example.com/hook";
  expect(await problems()).toEqual(like({ "config PAGING_URL": /not an http or https URL/ }));
  env.PAGING_URL = '"https://pager.example.com/hook"';
  expect((await upkeel("doctor")).status).toBe(0);
});

it("says what it could not try, and shows no secret", async () => {
  const { problems, env, cp1 } = await patient({ cp1: { sudo: "echo 'not in the sudoers file' >&2; exit 1" } });
  const { host, port } = await listen((socket) => socket.destroy());
  const DATABASE_URL = `postgres://upkeel:hunter2@${host}:${port}/upkeel`;
  Object.assign(env, { SLACK_BOT_TOKEN: "xoxb-hunter2", SLACK_APP_TOKEN: env.SLACK_BOT_TOKEN, DATABASE_URL });
  const found = await problems();
  expect(found).toEqual(
    like({
      "slack app token": /does not start with xapp-.*Basic Information/,
      "slack bot token": /invalid_auth.*OAuth/,
      "slack scopes and channels": /need the bot token/,
      database: /did not answer.*DATABASE_URL/,
      [`sudo prod ${cp1.at}`]: /Could not become root/,
      "api prod": /through one of the hosts/,
    }),
  );
  expect(JSON.stringify(found)).not.toContain("hunter2");
});

it("reports a faulty file as a failed check", async () => {
  const { upkeel, file } = await shell({}, false);
  writeFileSync(file, "slack: [");
  const { status, out } = await upkeel("doctor --json");
  expect([status, JSON.parse(out).checks]).toMatchObject([1, [{ kind: "config", status: "failed" }]]);
});
