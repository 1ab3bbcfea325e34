// Every command, in the CLI and in Slack, on a fleet with a past. Its arguments: clusters, past steps, lines of log.
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { stringify } from "yaml";
import { loadConfig } from "../../src/config/load.ts";
import { closeServer, listenOnLoopback } from "../../src/demo/slack/loopback.ts";
import { buttonsOf } from "../../src/demo/slack/stand-in.ts";
import { slackEnv, spawnBot } from "../bot-process.ts";
import sample from "../diagnosis/samples/removed-kubelet-flag.json" with { type: "json" };
import { APPROVER, CHANNEL, REQUESTER } from "../lab/team.ts";
import { benchAnswers } from "./answers.ts";
import { CONTROL_PLANE } from "./lean-cluster.ts";
import {
  ms,
  PER_SECOND,
  percentile,
  printHardware,
  repeat,
  report,
  reportAgainst,
  reportIdleMemory,
  spread,
  timeAcks,
  timeCli,
} from "./measure.ts";
import { writePast } from "./past.ts";
import { startLeanBot, startServices, withCleanUp } from "./stage.ts";

const ACTIONS = 1000;
const STARTS = 3;
const WARNING = 40;
const BYSTANDER = "U0BYSTANDER";
const USERS = [REQUESTER, APPROVER, BYSTANDER];

function configText(count, host) {
  const windows = [{ days: ["sat", "sun"], from: "02:00", to: "06:00", zone: "Europe/Berlin" }];
  const cluster = () => ({ hosts: [host], approvers: [REQUESTER, APPROVER] });
  const entries = Array.from({ length: count }, (_, n) => [`c${n + 1}`, { ...cluster(), ...(n > 1 && { windows }) }]);
  const clusters = Object.fromEntries(entries);
  const config = { slack: { channel: CHANNEL }, ssh: { user: "ops" }, clusters, groups: { pair: [["c3"], ["c4"]] } };
  return stringify(config, { aliasDuplicateObjects: false });
}

const logText = (lines) =>
  Array.from(
    { length: lines },
    (_, n) => `Jan 02 10:15:09 w1 kubelet[812]: I0102 "SyncLoop ADD" pod="default/web-${n}"`,
  )
    .concat(sample.log)
    .join("\n");

async function benchCli(config, log, env) {
  const median = async (args) =>
    percentile(await repeat(STARTS, () => timeCli([...args, "--config", config], env)), 50);
  console.log(`  The CLI, median of ${STARTS}:`);
  for (const args of [["--help"], ["config"], ["windows", "c3"], ["diagnose", log]]) {
    reportAgainst(`upkeel ${args[0]}`, await median(args), 300, "ms");
  }
  const histories = ["history c3", "history c3 --audit", "history --audit --json", "history --csv"];
  for (const typed of ["status", "status c1", ...histories]) {
    report(`upkeel ${typed}`, ms(await median(typed.split(" "))));
  }
}

/** Each of these gets one reply and leaves the card as it is, so the clicks are ones that the run's rules refuse. */
async function benchAcks(slack, bot, message) {
  const typed = ["status", "history c2", "help", "c1 1.30.3", "nowhere 1.30.3", "c2 banana"];
  const actions = [
    ...typed.map((text) => () => slack.command({ user: REQUESTER, channel: CHANNEL, text })),
    ...[
      [REQUESTER, "Approve"],
      [BYSTANDER, "Approve"],
      [BYSTANDER, "Reject"],
      [BYSTANDER, "Cancel"],
    ].map(([user, label]) => slack.click.bind(slack, { user, label, message })),
  ];
  const times = await timeAcks(actions, (sent) => sent < ACTIONS);
  await slack.until(() => USERS.flatMap(slack.ephemerals).length >= ACTIONS);
  const faults = [...slack.refusals(), ...bot.log.filter(({ level }) => level >= WARNING)];
  if (faults.length) throw new Error(`The bot did not answer cleanly: ${JSON.stringify(faults.slice(0, 3))}`);
  report(`acks of ${ACTIONS} commands and clicks, ${PER_SECOND} a second`, spread(times));
}

async function bench(size, onEnd) {
  const directory = await mkdtemp(join(tmpdir(), "upkeel-bench-"));
  onEnd(() => rm(directory, { recursive: true }));
  const services = await startServices(USERS, onEnd);
  const { slack, url } = services;
  // The real bot looks at its clusters now and then, and finds only this port.
  const noCluster = createServer();
  const port = await listenOnLoopback(noCluster, 0);
  onEnd(() => closeServer(noCluster));

  const [config, log] = [join(directory, "upkeel.yaml"), join(directory, "kubelet.log")];
  await writeFile(config, configText(size.clusters, `127.0.0.1:${port}`));
  await writeFile(log, logText(size.logLines));
  const steps = await writePast(url, await loadConfig(config, {}), size.steps);
  console.log(`\n${size.clusters} clusters, ${steps} past steps, a log of ${size.logLines} lines`);

  const env = { DATABASE_URL: url };
  await benchCli(config, log, env);
  const bot = spawnBot(config, { ...slackEnv(slack), ...env });
  onEnd(bot.stop);
  await slack.until(slack.connections);
  const card = await slack.until(() => slack.messages().find((each) => buttonsOf(each).includes("Approve")));
  await reportIdleMemory("after its start", bot, 5);
  await benchAcks(slack, bot, card);
  await reportIdleMemory("after those", bot, 30);
  await bot.stop();

  await slack.until(() => !slack.connections());
  const yaml = configText(size.clusters, CONTROL_PLANE);
  await startLeanBot(services, { yaml, shape: { workers: 2, podsPerNode: 5 }, skipsWaits: true }, onEnd);
  await benchAnswers(slack);
}

printHardware();
const [clusters, steps, logLines] = process.argv.slice(2).map(Number);
await withCleanUp((onEnd) => bench({ clusters, steps, logLines }, onEnd));
