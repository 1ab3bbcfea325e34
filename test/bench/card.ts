// A real `upkeel serve` in front of a real cluster, which it only inspects.
import { setTimeout as delay } from "node:timers/promises";
import { textOf } from "../../src/demo/slack/stand-in.ts";
import { MINUTE, SECOND } from "../../src/runtime/clock.ts";
import { startCluster } from "../lab/harness/cluster.ts";
import { APPROVER, REQUESTER, startTeam } from "../lab/team.ts";
import {
  ms,
  percentile,
  printHardware,
  repeat,
  report,
  reportIdleMemory,
  spread,
  timeAcks,
  timeCli,
  timed,
} from "./measure.ts";

const TARGET = "v1.30.3";
const REPEATS = 5;
const INSPECTIONS = 10;

function reportFirstAndRest(what, [first, ...rest]) {
  report(`${what}, first`, ms(first));
  report(`${what}, next ${rest.length}`, `median ${ms(percentile(rest, 50))}, max ${ms(percentile(rest, 100))}`);
}

async function timeCard(team) {
  const time = await timed(() => team.request(TARGET));
  await team.press("Cancel", REQUESTER);
  await team.reaches("cancelled");
  // The sender paces itself to Slack's limits, and the next card is not to queue behind this run's last messages.
  await delay(5 * SECOND);
  return time;
}

/** The requester asks for one plan after another, while the approver keeps typing. */
async function acksWhileInspecting(team) {
  const { slack } = team;
  const plans = () => slack.ephemerals(REQUESTER).filter((each) => textOf(each).includes("Only a plan")).length;
  let inspecting = true;
  const inspections = repeat(INSPECTIONS, async () => {
    const before = plans();
    const ack = await team.type(`plan prod ${TARGET}`);
    await slack.until(() => plans() > before, MINUTE);
    return ack.ms;
  }).finally(() => {
    inspecting = false;
  });
  const actions = ["status", "history prod", "help"].map((text) => () => team.type(text, APPROVER));
  return (await Promise.all([inspections, timeAcks(actions, () => inspecting)])).flat();
}

printHardware();
const cluster = await startCluster({ version: "1.29.4", controlPlanes: 1, workers: 2 });
const team = await startTeam(cluster);
try {
  const [bot] = team.bots;
  console.log("\n1 control plane and 2 workers on v1.29.4, on the same cores");
  await reportIdleMemory("after its start", bot, 10);
  reportFirstAndRest(`/upgrade prod ${TARGET} to its card`, await repeat(1 + REPEATS, () => timeCard(team)));
  await reportIdleMemory("after those", bot, 30);

  const plan = () => timeCli(["plan", "prod", TARGET, "--config", team.config]);
  reportFirstAndRest("upkeel plan", await repeat(1 + REPEATS, plan));

  const times = await acksWhileInspecting(team);
  report(`acks of ${times.length} commands during ${INSPECTIONS} inspections`, spread(times));
  await reportIdleMemory("after those", bot, 60);
} finally {
  // The cluster goes with the hub.
  await team.stop();
}
