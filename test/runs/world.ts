import { onTestFinished } from "vitest";
import { parseConfig } from "../../src/config/load.ts";
import { createRuns } from "../../src/runs/service.ts";
import { HOUR, systemClock } from "../../src/runtime/clock.ts";
import { UpkeelError } from "../../src/runtime/errors.ts";
import { createLog } from "../../src/runtime/log.ts";
import { testDatabase } from "../store/test-database.ts";
import { scriptedCluster } from "./scripted-cluster.ts";

const CHANNEL = "C0123456789";
const user = (id: string) => ({ via: "slack", id, channel: CHANNEL }) as const;
export const requester = user("U0REQUESTER");
export const approver = user("U0APPROVER1");
export const second = user("U0APPROVER2");
export const bystander = user("U0BYSTANDER");
export const operator = { via: "cli", id: "operator", reason: "Slack is down" } as const;
export const restore = { route: "restore", confirmedOff: ["w2"], typedName: " Prod " } as const;

/** The clock starts on a Friday at noon, and these open on Saturday and on Sunday. */
export const windows = [{ days: ["sat", "sun"], from: "02:00", to: "06:00", zone: "UTC" }];
export const SATURDAY = "2027-01-09T02:00Z";
export const SATURDAY_END = "2027-01-09T06:00Z";
export const SUNDAY = "2027-01-10T02:00Z";

/** The settings of prod, but for `groups`, the top-level keys in `shared`, and `others`, which has the settings of further clusters by name. */
export function configText({ groups, shared = {}, others = {}, ...prod } = {}, name = "prod") {
  const clusters = Object.entries({ [name]: prod, test: {}, ...others }).map(([each, own], index) => [
    each,
    { hosts: [`node-${index}.example.com`], approvers: [approver.id, second.id], ...own },
  ]);
  return JSON.stringify({
    slack: { channel: CHANNEL },
    ssh: { user: "ops" },
    clusters: Object.fromEntries(clusters),
    groups,
    ...shared,
  });
}

const parsed = (text: string) => parseConfig(text, { file: "upkeel.yaml", home: "/home/ops" });

export function settableClock() {
  let now = Date.parse("2027-01-08T12:00Z");
  return {
    now: () => now,
    sleep: systemClock.sleep,
    set(time: string) {
      now = Date.parse(time);
    },
  };
}

/** A database, scripted clusters unless others are given, and one replica, whose worker moves only when told to. */
export async function world(prod: object = {}, openOther?, openDatabase = testDatabase) {
  const database = await openDatabase();
  onTestFinished(() => database.close());
  const clock = settableClock();
  const { script, openCluster } = scriptedCluster(clock);
  const groups = new Map<string, string[]>();
  const names = new Map<string, string>();
  const env = {};
  const logged: string[] = [];

  function replica(text = configText(prod)) {
    const link = { away: false };
    const reach =
      (call) =>
      async (...args) => {
        if (link.away) throw new UpkeelError("database-away", "The database did not answer.", { transient: true });
        return call(...args);
      };
    const config = parsed(text);
    const made = createRuns({
      config,
      env,
      nameOf: async (id) => names.get(id) ?? Promise.reject(new Error("user_not_found")),
      database: { ...database, query: reach(database.query), transaction: reach(database.transaction) },
      groupMembers: async (id) => groups.get(id) ?? Promise.reject(new Error("ratelimited")),
      log: createLog("warn", { write: (line) => logged.push(line) }),
      openCluster: openOther ?? openCluster,
      clock,
    });
    onTestFinished(() => made.worker.stop());
    return { ...made, link, reload: (settings, name?) => Object.assign(config, parsed(configText(settings, name))) };
  }

  const { runs, worker, link, reload } = replica();
  let runId = 0;
  const view = () => runs.view(runId);
  const click = async (actor = approver) => ({ runId, token: (await view()).token, actor });
  const press = async (action, actor = approver) => runs.act(action, await click(actor));

  /** Ticks until a tick changes nothing. */
  async function settle(which = worker) {
    for (let seen = await view(); ; ) {
      await which.tick();
      await which.idle();
      const now = await view();
      if (now.revision === seen.revision) return now;
      seen = now;
    }
  }

  async function request(actor = requester, cluster = "prod") {
    const { run } = await runs.request({ cluster, version: "1.30", reason: "A fix" }, actor);
    runId = run.id;
    return run;
  }

  async function upgrade() {
    await request();
    await press("approve");
    return settle();
  }

  /** Starts an upgrade, and returns while that step of its window phase is running. */
  async function upTo(step: string) {
    const gate = script.hold(step);
    await request();
    await press("approve");
    await worker.tick();
    await worker.idle();
    await worker.tick();
    return { work: await gate.reached, pass: gate.pass };
  }

  /** Looks at the routes and chooses at once. */
  async function rollBack(choice, actor = approver) {
    const routes = await runs.routes(await click(actor), choice.confirmedOff);
    const { receipt } = routes.find(({ route }) => route === choice.route);
    return runs.rollBack(await click(actor), { ...choice, receipt });
  }

  const lapse = () => database.query("UPDATE runs SET lease_until = clock_timestamp() - interval '1 second'");
  const follow = (id: number) => {
    runId = id;
  };
  const answer = async (action, { id }, actor = approver, reason?) =>
    runs.actOnTicket(action, { ticketId: id, token: (await runs.ticket(id)).token, actor, reason });
  const freeze = (until: string, cluster = "prod") =>
    runs.freeze({ cluster, until: Date.parse(until), reason: "Sales week" }, requester);
  const askWindow = (start: string, hours: number, actor = requester) =>
    runs.requestWindow({ cluster: "prod", start: Date.parse(start), durationMs: hours * HOUR, reason: "A CVE" }, actor);
  const acts = {
    view,
    click,
    press,
    settle,
    request,
    upgrade,
    upTo,
    rollBack,
    lapse,
    follow,
    answer,
    freeze,
    askWindow,
  };
  return { database, clock, script, groups, names, env, logged, replica, reload, runs, worker, link, ...acts };
}

export const kinds = ({ events }) => events.map(({ kind }) => kind);
