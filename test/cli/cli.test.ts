import { once } from "node:events";
import { existsSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect, it } from "vitest";
import { textOf } from "../../src/demo/slack/stand-in.ts";
import { judgement, withFindings } from "../runs/scripted-cluster.ts";
import { windows } from "../runs/world.ts";
import { rig } from "../simulation/rig.ts";
import { GLASS, shell, slackFor } from "./shell.ts";
// In one file, so that they share one database engine.
import "./calendar.suite.ts";
import "./doctor.suite.ts";
import "./serve.suite.ts";

it("prints the configuration, with --config on either side of the command", async () => {
  const { upkeel, file } = await shell({}, false);
  expect((await upkeel("config")).out).toContain("approvals: 1");
  expect(JSON.parse((await upkeel(`--config ${file} --json config`)).out).clusters.prod.breakGlass).toBe(true);
});

it("plans with no database, and exits 1 on a blocker", async () => {
  const { upkeel, script, directory } = await shell({}, false);
  expect(await upkeel("plan prod 1.30")).toMatchObject({
    status: 0,
    out: expect.stringContaining("v1.29.4 → v1.30.3"),
  });
  script.findings = [{ id: "disk", severity: "blocker", summary: "The disk is full.", fix: "Free some." }];
  const { status, out } = await upkeel("plan prod 1.30 --json");
  expect([status, JSON.parse(out).findings]).toEqual([1, script.findings]);
  expect(existsSync(join(directory, ".upkeel"))).toBe(false);
});

it("lists the pools and hooks that a plan holds", async () => {
  const { upkeel, clusters } = await shell({}, false);
  const hooks = "hooks: { whileDrained: [{ name: patch the OS, on: node, run: apt-get upgrade }] }";
  clusters.open = () => rig().open(`pools: [{ name: rest }], ${hooks}`);
  expect((await upkeel("plan prod 1.30")).out).toMatch(/rest.*1 at a time\n +whileDrained: .*patch the OS/);
});

it("says which blockers can be accepted, and adds what dry starts find", async () => {
  const { upkeel, script } = await shell({}, false);
  script.findings = [judgement("addon")];
  script.dryStartFindings = [{ id: "flag", severity: "blocker", summary: "An unknown flag.", fix: "Remove it." }];
  const plain = await upkeel("plan prod 1.30");
  expect(plain).toMatchObject({ status: 1, out: expect.stringContaining("with a reason (--accept addon)") });
  expect(plain.out).not.toContain("unknown flag");
  expect((await upkeel("plan prod 1.30 --dry-start")).out).toMatch(/unknown flag.\n.*\n +This cannot be accepted/);
});

it.each([
  ["plan prdo 1.30", /no cluster named.*prod/],
  ["plan prod one", /not a Kubernetes release/],
  ["plan prod 1.28", /downgrade\. Choose a later one/],
  ["config --config /nonexistent/upkeel.yaml", /There is no file/],
  ["start --config /nonexistent/upkeel.yaml", /There is no file/],
  ["diagnose /nonexistent/log", /Could not read/],
  ["run prod 1.30 --yes", /--reason/],
  ["run prod 1.30 --reason outage", /no terminal.*--yes/],
  ["history prod --limit x", /whole number/],
])("answers `%s` with one line", async (line, message) => {
  const { status, out, err } = await (await shell({}, false)).upkeel(line);
  expect([status, out, err.trim().split("\n")]).toEqual([1, "", [expect.stringMatching(message)]]);
});

it("diagnoses standard input", async () => {
  const { upkeel } = await shell({}, false);
  const { out } = await upkeel("diagnose - --json", { piped: "write /var/lib/etcd/x: no space left on device\n" });
  expect(JSON.parse(out).causes[0].kind).toBe("disk-full");
  expect(JSON.parse((await upkeel("diagnose - --json")).out)).toEqual({ causes: [] });
});

it("upgrades after a yes at the prompt, and records who did it and why", async () => {
  const { upkeel, script } = await shell();
  const line = "run prod 1.30 --reason outage --as operator";
  expect(await upkeel(line, { typed: "\n" })).toMatchObject({ status: 1, err: expect.stringContaining("Nothing was") });
  expect(script.calls).toEqual([]);
  expect(await upkeel(line, { typed: "y\n" })).toMatchObject({ status: 0, out: expect.stringContaining("w1: done") });
  expect((await upkeel("history prod")).out).toMatch(/1 +succeeded .* operator \(break-glass\) +outage/);
  expect((await upkeel("status")).out).toMatch(/prod .*always open +1 +succeeded.*\ntest .*always open +none/);
});

it("accepts a blocker only by its id, in a request and after a review", async () => {
  const { upkeel, script } = await shell();
  script.findings = [judgement("addon"), judgement("pdb")];
  script.review = (plan) => withFindings(plan, [judgement("webhook")]);
  for (const more of ["", " --accept addon"]) {
    expect((await upkeel(`run prod 1.30 ${GLASS}${more}`)).err).toContain("--accept addon,pdb");
  }
  expect(script.calls).toEqual([]);
  const asked = await upkeel(`run prod 1.30 ${GLASS} --accept addon,pdb`);
  expect(asked).toMatchObject({ status: 1, out: expect.stringContaining("upkeel approve prod --accept webhook") });
  expect((await upkeel(`approve prod ${GLASS}`)).err).toContain("would accept webhook");
  expect((await upkeel(`approve prod ${GLASS} --accept webhook`)).status).toBe(0);
  expect((await upkeel("status prod")).out).toContain("Accepted addon, pdb, because: outage");
});

it("records why a changed plan was rejected", async () => {
  const { upkeel, script } = await shell();
  script.review = (plan) => withFindings(plan, [judgement("webhook")]);
  await upkeel(`run prod 1.30 ${GLASS}`);
  expect((await upkeel("reject prod --reason 'too risky' --as operator --yes")).status).toBe(0);
  const { events } = JSON.parse((await upkeel("status prod --json")).out).run;
  expect(events.find(({ kind }) => kind === "rejected").text).toBe("too risky");
});

it("shows a failure without its control characters, and retries it", async () => {
  const { upkeel, script } = await shell();
  script.failing.add("swap");
  script.message = "\u001b]0;title\u0007\u001b[31mno\r\u009b2J\u202e kubelet";
  const failed = await upkeel(`run prod 1.30 ${GLASS}`);
  expect(failed).toMatchObject({ status: 1, out: expect.stringContaining("w1: swap failed. no kubelet") });
  const json = (await upkeel("status prod --json")).out;
  expect(JSON.parse(json).run.failure.message).toBe(script.message);
  expect(failed.out + json).not.toMatch(/(?!\n)[\p{Cc}\u202e]/u);
  expect((await upkeel("status prod --log")).out).toBe("All of it. no kubelet\n");
  script.failing.clear();
  const { status, out } = await upkeel(`retry prod ${GLASS} --json`);
  expect([status, JSON.parse(out).state]).toEqual([0, "succeeded"]);
});

it("pauses on Ctrl-C, leaves the run on a second one, and takes it up again with resume", async () => {
  const { start, upkeel, script } = await shell();
  const gate = script.hold("drain");
  const running = start(`run prod 1.30 ${GLASS}`);
  await running.says("w1: drain, waiting for w1");
  await gate.reached;
  running.signals.emit("SIGINT");
  await running.says("Pause asked for by operator");
  running.signals.emit("SIGINT");
  expect(await running.ended).toMatchObject({ status: 130, out: expect.stringContaining("`upkeel resume prod`") });
  expect(await upkeel(`resume prod ${GLASS}`)).toMatchObject({ status: 1, out: expect.stringContaining("is paused") });
  expect((await upkeel(`resume prod ${GLASS}`)).status).toBe(0);
});

it("pauses a run that another process is working on", async () => {
  const { start, script } = await shell();
  const gate = script.hold("drain");
  const running = start(`run prod 1.30 ${GLASS}`);
  await gate.reached;
  const pausing = start(`pause prod ${GLASS}`);
  await pausing.says("Pause asked for");
  gate.pass();
  expect([(await pausing.ended).status, (await running.ended).status]).toEqual([0, 1]);
  expect(script.calls.slice(-2)).toEqual(["drain", "swap"]);
});

it("waits for the window unless told --now", async () => {
  const { start, upkeel } = await shell({ windows });
  const waiting = start(`run prod 1.30 ${GLASS}`);
  await waiting.says("Waiting for the window, which opens 2027-01-09 02:00 UTC");
  waiting.signals.emit("SIGINT");
  expect((await waiting.ended).out).toContain("Run 1 is waiting for its window.");
  expect((await upkeel(`cancel prod ${GLASS}`)).status).toBe(0);
  expect((await upkeel(`run prod 1.30 ${GLASS} --now`)).status).toBe(0);
  expect((await upkeel("status prod")).out).toContain("Requested by operator (break-glass), ignoring the windows");
});

it("rolls back by the cheapest route, and never restores unasked", async () => {
  const { upkeel, script } = await shell();
  await upkeel(`run prod 1.30 ${GLASS}`);
  expect((await upkeel(`rollback prod ${GLASS} --confirm-off w2`)).status).toBe(0);
  expect(script.calls.at(-1)).toBe("revert");
});

it("restores from the nodes alone, once the name is given", async () => {
  const { upkeel, script } = await shell();
  const line = `rollback prod ${GLASS} --from-nodes --route restore`;
  expect((await upkeel(line)).out).toContain("Refused: w2 does not answer.");
  expect((await upkeel(`${line} --confirm-off w2`)).err).toContain("--confirm-name");
  expect((await upkeel(`${line} --confirm-off w2`, { typed: "test\n" })).status).toBe(1);
  expect(script.calls).toEqual([]);
  expect((await upkeel(`${line} --confirm-off w3,w2 --confirm-name prod`)).status).toBe(0);
  expect(script.calls).toEqual(["fence", "check", "restore"]);
});

it("obeys breakGlass: false", async () => {
  const { upkeel } = await shell({ breakGlass: false });
  expect(await upkeel(`run prod 1.30 ${GLASS}`)).toMatchObject({
    status: 1,
    err: expect.stringContaining("breakGlass"),
  });
});

it("serves: announces a break-glass run in Slack, finishes one that a terminal left, and ends on SIGTERM", async () => {
  const { start, script, env } = await shell();
  const slack = await slackFor(env);
  const gate = script.hold("drain");
  const running = start(`run prod 1.30 ${GLASS}`);
  await gate.reached;
  running.signals.emit("SIGTERM");
  expect((await running.ended).status).toBe(130);

  const bot = start("serve");
  await slack.until(() => slack.messages().some((message) => /operator/.test(textOf(message))));
  await expect.poll(() => script.calls.at(-1), { timeout: 30_000 }).toBe("verify");
  bot.signals.emit("unhandledRejection", new Error("a stray one"));
  bot.signals.emit("SIGTERM");
  expect(await bot.ended).toMatchObject({ status: 0, err: expect.stringMatching(/"run":1.*a stray one/s) });
});

it("hands its runs over on SIGTERM while Slack has yet to answer", async () => {
  const { start, script, env } = await shell();
  const silent = createServer().listen(0, "127.0.0.1");
  await once(silent, "listening");
  const url = `http://127.0.0.1:${silent.address().port}/`;
  Object.assign(env, { SLACK_API_URL: url, SLACK_BOT_TOKEN: "xoxb-1", SLACK_APP_TOKEN: "xapp-1" });
  const first = script.hold("drain");
  const running = start(`run prod 1.30 ${GLASS}`);
  await first.reached;
  running.signals.emit("SIGTERM");
  await running.ended;

  const again = script.hold("drain");
  const bot = start("serve");
  const [{ abort }, [request]] = await Promise.all([again.reached, once(silent, "request")]);
  bot.signals.emit("SIGTERM");
  await once(abort, "abort");
  expect(request.socket.destroyed).toBe(false);
  silent.close().closeAllConnections();
  expect((await bot.ended).status).toBe(0);
});
