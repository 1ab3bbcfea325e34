// One whole upgrade of a large lean cluster, through the real worker, engine, steps, PostgreSQL and Slack sender.
import { setTimeout as delay } from "node:timers/promises";
import pg from "pg";
import { buttonsOf } from "../../src/demo/slack/stand-in.ts";
import { formatDuration, MINUTE, SECOND } from "../../src/runtime/clock.ts";
import { backlog } from "../../src/store/messages.ts";
import { APPROVER, CHANNEL, REQUESTER } from "../lab/team.ts";
import { TO } from "./lean-cluster.ts";
import { megabytesOf, ms, printHardware, report, reportAgainst, timed } from "./measure.ts";
import { leanConfig, startLeanBot, startServices, withCleanUp } from "./stage.ts";

const PODS_PER_NODE = 4;

async function bench(nodes, onEnd) {
  console.log(`\n${nodes} nodes, each worker with kube-proxy and ${PODS_PER_NODE} pods to move`);
  const services = await startServices([REQUESTER, APPROVER], onEnd);
  const { slack } = services;
  const shape = { workers: nodes - 1, podsPerNode: PODS_PER_NODE };
  const bot = await startLeanBot(services, { yaml: leanConfig(["prod"]), shape, skipsWaits: true }, onEnd);
  const database = new pg.Client(services.url);
  await database.connect();
  onEnd(() => database.end());

  await slack.command({ user: REQUESTER, channel: CHANNEL, text: `prod ${TO}` });
  const card = await slack.until(() => slack.messages().find((each) => buttonsOf(each).includes("Approve")), MINUTE);
  const before = await bot.ask("usage", "prod");
  const wall = await timed(async () => {
    await slack.click({ user: APPROVER, message: card, label: "Approve" });
    for (let state = ""; state !== "succeeded"; await delay(SECOND / 10)) {
      ({ state } = (await database.query("SELECT state FROM runs")).rows[0]);
      if (state === "failed") throw new Error(`The run failed. ${bot.troubles}`);
    }
  });
  const after = await bot.ask("usage", "prod");
  const used = (field) => after[field] - before[field];
  while ((await backlog(database)).length) await delay(SECOND / 10);

  report("from Approve to success", `${ms(wall)}, of which ${ms(used("ms"))} in the simulated cluster`);
  reportAgainst("upkeel adds for each node", (wall - used("ms")) / nodes, 20, "ms");
  report("the bot's CPU time for each node", ms((used("cpuMs") - used("ms")) / nodes));
  report("API requests for each node", (used("requests") / nodes).toFixed(1));
  report("API objects read for each node", (used("objects") / nodes).toFixed(1));
  report("waits that were skipped, end to end", formatDuration(used("clusterTime")));
  report("the bot's longest stall, from the request on", ms(after.stallMs));
  report("peak RSS, the simulated cluster's included", `${megabytesOf(after.peakKb)} MB`);
  reportAgainst("messages in the thread", slack.thread(card).length, 99);
}

printHardware();
const sizes = process.argv.slice(2).map(Number);
for (const nodes of sizes) await withCleanUp((onEnd) => bench(nodes, onEnd));
