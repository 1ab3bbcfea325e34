// Many upgrades at once in one bot and one channel, in real time, on PostgreSQL and within the stand-in's rate limits.
import { setTimeout as delay } from "node:timers/promises";
import pg from "pg";
import { buttonsOf, textOf } from "../../src/demo/slack/stand-in.ts";
import { MINUTE, SECOND } from "../../src/runtime/clock.ts";
import { APPROVER, CHANNEL } from "../lab/team.ts";
import { TO } from "./lean-cluster.ts";
import { PER_SECOND, percentile, printHardware, report, reportAgainst, spread, timeAcks } from "./measure.ts";
import { leanConfig, startLeanBot, startServices, withCleanUp } from "./stage.ts";

const RUNS = 50;
const SHAPE = { workers: 10, podsPerNode: 4, jobMs: 2 * SECOND };
const FAILS_AFTER = 10 * SECOND;
const ACTIONS = 1000;

printHardware();
console.log(`\n${RUNS} runs, each on ${SHAPE.workers} workers, with jobs of ${SHAPE.jobMs / SECOND} s`);
await withCleanUp(async (onEnd) => {
  const names = Array.from({ length: RUNS }, (_, index) => `c${index + 1}`);
  const ownerOf = (name) => `U0OWNER${name.toUpperCase()}`;
  const services = await startServices([APPROVER, ...names.map(ownerOf)], onEnd);
  const { slack } = services;
  const bot = await startLeanBot(services, { yaml: leanConfig(names), shape: SHAPE }, onEnd);
  const database = new pg.Client(services.url);
  await database.connect();
  onEnd(() => database.end());
  const type = (name, text) => slack.command({ user: ownerOf(name), channel: CHANNEL, text });
  const waiting = () => slack.messages().filter((each) => buttonsOf(each).includes("Approve"));

  const requests = names.map((name) => () => type(name, `${name} ${TO}`));
  const asked = await timeAcks(requests, (sent) => sent < RUNS);
  await slack.until(() => waiting().length === RUNS, 3 * MINUTE);
  const cards = waiting();
  const approvals = cards.map((message) => () => slack.click({ user: APPROVER, message, label: "Approve" }));
  const approved = await timeAcks(approvals, (sent) => sent < RUNS);

  async function loneFailure() {
    await delay(FAILS_AFTER);
    const name = names.at(-1);
    const card = cards.find(({ text }) => text.includes(`Upgrade ${name} `));
    const failedAt = await bot.ask("fail", name);
    const isTold = () => slack.thread(card).some((reply) => buttonsOf(reply).includes("Retry"));
    const isShown = () => textOf(slack.current(card)).includes("Failed");
    const waits = [isShown, isTold].map((test) => slack.until(test, 2 * MINUTE).then(() => Date.now() - failedAt));
    return Promise.all(waits);
  }
  const questions = names.flatMap((name) =>
    ["status", `history ${name}`, "help"].map((text) => () => type(name, text)),
  );
  const [during, [shown, told]] = await Promise.all([timeAcks(questions, (sent) => sent < ACTIONS), loneFailure()]);

  const { rows } = await database.query("SELECT count(*)::int FROM runs WHERE state IN ('staging', 'running')");
  if (rows[0].count !== RUNS - 1) throw new Error(`${rows[0].count} runs were still at work. ${bot.troubles}`);
  const acks = [...asked, ...approved, ...during];
  console.log(`  Acknowledgements, at ${PER_SECOND} a second:`);
  report(`of ${RUNS} requests, each of which starts an inspection`, spread(asked));
  report(`of ${RUNS} approvals`, spread(approved));
  report(`of ${ACTIONS} commands while the runs are at work`, spread(during));
  reportAgainst("of all these, p99", percentile(acks, 99), 100, "ms");
  reportAgainst("calls refused with 429", slack.refusals().filter(({ error }) => error === "ratelimited").length, 0);
  report("from a job's failure to its card saying so", `${(shown / SECOND).toFixed(1)} s`);
  reportAgainst("from a job's failure to its post in the thread", told / SECOND, 5, "s");
});
