// `npm run bench`: a real `upkeel serve` on a PostgreSQL server and the Slack stand-in. test/bench/lab.ts adds a cluster.
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { stringify } from "yaml";
import { loadConfig } from "../../src/config/load.ts";
import { closeServer, listenOnLoopback } from "../../src/demo/slack/loopback.ts";
import { buttonsOf, startSlackStandIn } from "../../src/demo/slack/stand-in.ts";
import { slackEnv, spawnBot } from "../bot-process.ts";
import sample from "../diagnosis/samples/removed-kubelet-flag.json" with { type: "json" };
import { APPROVER, CHANNEL, REQUESTER } from "../lab/team.ts";
import { startPostgres } from "../postgres-server.ts";
import {
  ms,
  PER_SECOND,
  percentile,
  printHardware,
  repeat,
  report,
  reportIdleMemory,
  spread,
  timeAcks,
  timeCli,
} from "./measure.ts";
import { writePast } from "./past.ts";

const SIZES = [
  { clusters: 30, steps: 10_000, logLines: 1000 },
  { clusters: 300, steps: 100_000, logLines: 10_000 },
];
const ACTIONS = 1000;
const STARTS = 5;
const WARNING = 40;
const BYSTANDER = "U0BYSTANDER";
const USERS = [REQUESTER, APPROVER, BYSTANDER];

/** Nothing measured here reaches a cluster. Were it to try, it would find only the benchmark's own port. */
function configText(count, port) {
  const windows = [{ days: ["sat", "sun"], from: "02:00", to: "06:00", zone: "Europe/Berlin" }];
  const cluster = () => ({ hosts: [`127.0.0.1:${port}`], approvers: [REQUESTER, APPROVER] });
  const entries = Array.from({ length: count }, (_, n) => [`c${n + 1}`, { ...cluster(), ...(n > 0 && { windows }) }]);
  const config = { slack: { channel: CHANNEL }, ssh: { user: "ops" }, clusters: Object.fromEntries(entries) };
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
  for (const args of [["--help"], ["config"], ["diagnose", log], ["status"], ["history", "c2"]]) {
    const times = await repeat(STARTS, () => timeCli([...args, "--config", config], env));
    report(`upkeel ${args[0]}, median of ${STARTS}`, ms(percentile(times, 50)));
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
  const postgres = await startPostgres();
  onEnd(postgres.stop);
  const users = USERS.map((id) => ({ id, name: id.slice(2).toLowerCase() }));
  const slack = await startSlackStandIn({ users, channels: [{ id: CHANNEL, name: "upgrades" }] });
  onEnd(slack.close);
  const noCluster = createServer();
  const port = await listenOnLoopback(noCluster, 0);
  onEnd(() => closeServer(noCluster));

  const [config, log] = [join(directory, "upkeel.yaml"), join(directory, "kubelet.log")];
  await writeFile(config, configText(size.clusters, port));
  await writeFile(log, logText(size.logLines));
  const steps = await writePast(postgres.url, await loadConfig(config, {}), size.steps);
  console.log(`\n${size.clusters} clusters, ${steps} past steps, a log of ${size.logLines} lines`);

  const env = { DATABASE_URL: postgres.url };
  await benchCli(config, log, env);
  const bot = spawnBot(config, { ...slackEnv(slack), ...env });
  onEnd(bot.stop);
  await slack.until(slack.connections);
  const card = await slack.until(() => slack.messages().find((each) => buttonsOf(each).includes("Approve")));
  await reportIdleMemory("after its start", bot, 10);
  await benchAcks(slack, bot, card);
  await reportIdleMemory("after those", bot, 30);
}

printHardware();
for (const size of SIZES) {
  const cleanUps = [];
  try {
    await bench(size, (cleanUp) => cleanUps.unshift(cleanUp));
  } finally {
    for (const cleanUp of cleanUps) await cleanUp();
  }
}
