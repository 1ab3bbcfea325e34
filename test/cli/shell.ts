import { EventEmitter } from "node:events";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { PassThrough, Readable } from "node:stream";
import { expect, onTestFinished } from "vitest";
import { runCli } from "../../src/cli/program.ts";
import { startSlackStandIn } from "../../src/demo/slack/stand-in.ts";
import { slackEnv } from "../bot-process.ts";
import { scriptedCluster } from "../runs/scripted-cluster.ts";
import { configText, settableClock } from "../runs/world.ts";
import { emptySource } from "../store/test-database.ts";

export const GLASS = "--reason outage --as operator --yes";

/** The commands reach a test database as they would a server. */
async function databaseUrl() {
  const source = await emptySource();
  return (
    source.config.connectionString ?? `postgres://postgres@${encodeURIComponent(source.config.host)}:5432/postgres`
  );
}

export async function shell(prod = {}, withDatabase = true) {
  const directory = await mkdtemp(join(tmpdir(), "upkeel-cli-"));
  onTestFinished(() => rm(directory, { recursive: true }));
  const file = join(directory, "upkeel.yaml");
  await writeFile(file, configText(prod));
  const clock = settableClock();
  const { script, openCluster } = scriptedCluster(clock);
  const clusters = { open: openCluster };
  const env = { HOME: directory, DATABASE_URL: withDatabase ? await databaseUrl() : undefined };

  /** With `typed`, the input is a terminal. */
  function start(line: string, { typed = undefined, piped = "" } = {}) {
    const seen = { out: "", err: "" };
    const collect = (name) =>
      new PassThrough().on("data", (chunk) => {
        seen[name] += chunk;
      });
    const stdin = Object.assign(Readable.from([typed ?? piped], { objectMode: false }), { isTTY: typed !== undefined });
    const signals = new EventEmitter();
    const streams = { stdin, stdout: collect("out"), stderr: collect("err") };
    const terminal = { ...streams, env, signals, clock, clusterOpener: async () => clusters.open };
    const words = line.match(/'[^']*'|\S+/g).map((word) => word.replaceAll("'", ""));
    const argv = line.includes("--config") ? words : [...words, "--config", file];
    const ended = runCli(argv, terminal).then((status) => ({ status, ...seen }));
    const says = (text: string) => expect.poll(() => seen.out, { timeout: 30_000 }).toContain(text);
    const logs = (text: string) => expect.poll(() => seen.err, { timeout: 30_000 }).toContain(text);
    return { ended, signals, says, logs, seen };
  }
  return { start, upkeel: (line, input?) => start(line, input).ended, script, file, directory, env, clock, clusters };
}

/** A stand-in for Slack, which `env` is pointed at. */
export async function slackFor(env, options = {}) {
  const slack = await startSlackStandIn({ users: [], channels: [{ id: "C0123456789", name: "upgrades" }], ...options });
  onTestFinished(() => slack.close());
  Object.assign(env, slackEnv(slack));
  return slack;
}
