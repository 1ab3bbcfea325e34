// The bot that `upkeel serve` starts, in front of lean clusters. `startLeanBot` forks this, and asks it things.
import { monitorEventLoopDelay } from "node:perf_hooks";
import { startBot } from "../../src/cli/bot.ts";
import { parseConfig } from "../../src/config/load.ts";
import { virtualClock } from "../../src/demo/fleet/virtual-clock.ts";
import { clustersThrough } from "../../src/inspect/open.ts";
import { systemClock } from "../../src/runtime/clock.ts";
import { createLog } from "../../src/runtime/log.ts";
import { openDatabase } from "../../src/store/database.ts";
import { leanCluster } from "./lean-cluster.ts";

const { env } = process;
const { yaml, shape, skipsWaits } = JSON.parse(process.argv[2]);
const config = parseConfig(yaml, { file: "upkeel.yaml", home: "/" });
const log = createLog("info");
const database = await openDatabase({ url: env.DATABASE_URL, log });

// Sleepers that are due together wake together, as they do on a real clock.
const pace = (jump, ms) => (ms ? setImmediate(jump) : jump());
const clock = skipsWaits ? virtualClock({ start: Date.now(), pace }) : systemClock;
const during = clock.during ?? ((work) => work);
const fleet = new Map(Object.keys(config.clusters).map((id) => [id, leanCluster({ id, ...shape, clock })]));
const open = clustersThrough({ clock, openAccess: ({ name }) => fleet.get(name).access, whereabouts: {} });

function openCluster(cluster) {
  const opened = open(cluster);
  const held = (journal) => ({
    confirmLease: () => during(journal.confirmLease()),
    record: (id, record) => during(journal.record(id, record)),
  });
  return { ...opened, carryOut: (work) => opened.carryOut({ ...work, journal: held(work.journal) }) };
}

const bot = await startBot({ config, database, openCluster, env, clock: systemClock, log });

const stalls = monitorEventLoopDelay();
stalls.enable();

const QUESTIONS = {
  fail: (name) => fleet.get(name).fail(),
  usage(name) {
    const { userCPUTime, systemCPUTime, maxRSS } = process.resourceUsage();
    const cpuMs = (userCPUTime + systemCPUTime) / 1000;
    return { ...fleet.get(name).tally, cpuMs, peakKb: maxRSS, stallMs: stalls.max / 1e6, clusterTime: clock.now() };
  },
};
process.on("message", async ([question, name]) => process.send(await QUESTIONS[question](name)));
process.on("disconnect", () => bot.stop().then(() => process.exit()));
