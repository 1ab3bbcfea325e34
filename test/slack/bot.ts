import { setTimeout as delay } from "node:timers/promises";
import { expect, onTestFinished } from "vitest";
import { parseConfig } from "../../src/config/load.ts";
import { buttonsOf, startSlackStandIn, textOf } from "../../src/demo/slack/stand-in.ts";
import { createRuns } from "../../src/runs/service.ts";
import { systemClock } from "../../src/runtime/clock.ts";
import { createLog } from "../../src/runtime/log.ts";
import { groupLookup, nameLookup, startSlack } from "../../src/slack/start.ts";
import { backlog } from "../../src/store/messages.ts";
import { scriptedCluster } from "../runs/scripted-cluster.ts";
import { testDatabase } from "../store/test-database.ts";

export const REQUESTER = "U0REQUESTER";
export const APPROVER = "U0APPROVER";
export const SECOND_APPROVER = "U0APPROVER2";
export const ON_CALL = "S0ONCALLERS";
export const CHANNEL = "C0UPGRADES";
export const UNINVITED = "C0UNINVITED";

const SPEED = 40;
const log = createLog(process.env.LOG_LEVEL ?? "silent");
export const cluster = (more = "") => `{ hosts: [192.0.2.11], approvers: [${ON_CALL}], ${more} }`;
export const configOf = (text) =>
  parseConfig(`slack: { channel: ${CHANNEL} }\n${text}`, { file: "upkeel.yaml", home: "/home/ops" });
const USUAL = `clusters:
  prod: ${cluster()}
  staging: ${cluster()}
  edge: ${cluster(`channel: ${UNINVITED}, requesters: [${REQUESTER}]`)}`;

/** Runs fast for the sender and for Slack's rate limits alike. It can be slowed, since a trigger lasts only 3 s. */
function fastClock(start = Date.now()) {
  let [now, read, speed] = [start, performance.now(), SPEED];
  const clock = {
    now() {
      const last = read;
      read = performance.now();
      now += (read - last) * speed;
      return Math.floor(now);
    },
    set(time) {
      now = Date.parse(time);
    },
    sleep: (ms, signal) => delay(ms / SPEED, undefined, { signal }),
    async inRealTime(work) {
      clock.now();
      speed = 1;
      const result = await work();
      clock.now();
      speed = SPEED;
      return result;
    },
  };
  return clock;
}

/**
 * The real Bolt app, runs and database on the stand-in. The test fails if Slack refused a call it did not `expectRefusals` for.
 * With `at`, the runs too are on the fast clock, which starts then.
 */
export async function startWorld(options = {}) {
  const { connected = true, at, clock = fastClock(at && Date.parse(at)), yaml = USUAL, scopes } = options;
  const config = configOf(yaml);
  const uninvited = { id: UNINVITED, name: "edge", botIsMember: false };
  const slack = await startSlackStandIn({
    users: [
      { id: REQUESTER, name: "requester", tz: "Europe/Berlin" },
      { id: APPROVER, name: "approver", tz: "America/New_York" },
      { id: SECOND_APPROVER, name: "second approver" },
    ],
    groups: [{ id: ON_CALL, name: "on-call", users: [APPROVER, SECOND_APPROVER] }],
    channels: [{ id: CHANNEL, name: "upgrades" }, uninvited],
    clock,
    scopes,
  });
  const env = { SLACK_BOT_TOKEN: slack.botToken, SLACK_APP_TOKEN: slack.appToken, SLACK_API_URL: slack.apiUrl };
  const database = await testDatabase();
  const { script, openCluster } = scriptedCluster(at ? clock : systemClock);
  script.findings = [
    { id: "one-member", severity: "warning", summary: "The API will be away briefly.", fix: "Add members." },
  ];
  const lookups = { groupMembers: groupLookup(env), nameOf: nameLookup(env) };
  const newRuns = () => createRuns({ config, database, openCluster, ...lookups, clock: at ? clock : systemClock, log });
  let { runs, worker } = newRuns();
  worker.start();

  const replicas = [];
  const expected = [];
  onTestFinished(async () => {
    await Promise.all([worker.stop(), ...replicas.map((replica) => replica.stop())]);
    await Promise.all([slack.close(), database.close()]);
    expect(slack.refusals().filter(({ error }) => !expected.includes(error))).toEqual([]);
  });
  async function connect(changes = {}) {
    const replica = await startSlack({ config, runs, database, env, clock, log, ...changes });
    replicas.push(replica);
    return replica;
  }
  if (connected) await connect();

  const saying = (words) => (message) => (words.test ? words.test(textOf(message)) : textOf(message).includes(words));
  const cards = (name = "prod") =>
    slack.messages().filter((each) => !each.thread_ts && each.text.includes(`Upgrade ${name} `));
  const card = (words = "", name = "prod") => slack.until(() => cards(name).find(saying(words)));
  const type = (text, user = REQUESTER) => slack.command({ user, channel: CHANNEL, text });
  const press = async (label, user = APPROVER) => {
    const message = await slack.until(() => cards().findLast((each) => buttonsOf(each).includes(label)));
    return slack.click({ user, message, label });
  };
  /** Waits until Slack shows all that is stored. */
  const settled = () => expect.poll(() => backlog(database), { timeout: 30_000, interval: 10 }).toEqual([]);
  const thread = (name = "prod") => cards(name).flatMap((each) => slack.thread(each));

  return {
    ...{ slack, env, config, database, runs, worker, script, clock, connect, cards, card, type, press, thread },
    /** The newest card whose title and state say `words`, for a run or a ticket. */
    titled: (words) =>
      slack.until(() => slack.messages().findLast((each) => !each.thread_ts && each.text.includes(words))),
    /** Any message that everyone sees. */
    posted: (words) =>
      slack.until(() =>
        slack
          .messages()
          .flatMap((each) => [each, ...slack.thread(each)])
          .findLast(saying(words)),
      ),
    /** Moves the clock, and resolves when the worker has had its turn. */
    async goTo(time) {
      await settled();
      clock.set(time);
      return worker.tick();
    },
    /** Only the database and Slack outlive it. */
    async restart() {
      await Promise.all([worker.stop(), ...replicas.splice(0).map((replica) => replica.stop())]);
      ({ runs, worker } = newRuns());
      worker.start();
      await connect();
    },
    invite: () => Object.assign(uninvited, { botIsMember: true }),
    expectRefusals: (...codes) => expected.push(...codes),
    reply: (words) => slack.until(() => thread().find(saying(words))),
    told: (words, user = REQUESTER) => slack.until(() => slack.ephemerals(user).find(saying(words))),
    form: (words, user = APPROVER) =>
      slack.until(() => [slack.modal(user)].find((each) => each && saying(words)(each))),
    /** Requests and approves an upgrade of prod, and waits for its card to say `words`. */
    async upgrade(words) {
      await type("prod 1.30");
      await press("Approve");
      return card(words);
    },
    settled,
  };
}
