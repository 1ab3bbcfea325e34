import { SECOND } from "../../runtime/clock.ts";
import { hasCode, messageOf } from "../../runtime/errors.ts";
import {
  type Backlog,
  backlog,
  CARD,
  caughtUp,
  doubt,
  nextLiveCard,
  noteRefusal,
  rowsOf,
} from "../../store/messages.ts";
import { senderLease } from "../../store/messages-lease.ts";
import { CALL_TIMEOUT, refusalOf } from "../client.ts";
import type { Desk } from "../exchange.ts";
import { deliver } from "./deliver.ts";
import { isStillThere } from "./find.ts";
import { render } from "./render.ts";
import { createSchedule } from "./schedule.ts";
import { type Task, type Thread, tasksOf, threadOf } from "./tasks.ts";

/** Longer than a call to Slack, which starts with a fresh lease. */
const LEASE = 2 * CALL_TIMEOUT;
const RENEW_EVERY = 5 * SECOND;
/** How soon a change by another process is seen. This one's own changes wake the sender. */
const POLL_EVERY = 400;
const STANDBY_EVERY = SECOND;
/** With many runs at work, only this often is one of them read again for its steps alone. */
const READ_PROGRESS_EVERY = 250;
const CHECK_A_CARD_EVERY = 10 * SECOND;

/** Brings Slack level with the stored runs, for as long as this replica holds the sender's lease. */
export function startSender({ config, runs, database, client, home, clock, log }: Desk) {
  const lease = senderLease(database, LEASE);
  const schedule = createSchedule(clock);
  const { pace } = schedule;
  const threads = new Map<number, Thread>();
  let leading = false;
  let anotherLed = false;
  let lastChecked = 0;
  let stopped = false;
  let alarm = new AbortController();

  async function lead(): Promise<boolean> {
    if (leading && pace.isHeld("lease")) return true;
    if (leading) {
      await lease.renew();
    } else {
      leading = await lease.take();
      if (leading && anotherLed) schedule.takeOver();
      anotherLed = !leading;
    }
    pace.hold("lease", RENEW_EVERY);
    return leading;
  }

  /** Returns when to come back, if the run has changed but is not to be read again yet. */
  async function load(entry: Backlog, others: number): Promise<number | undefined> {
    const { runId, change, news } = entry;
    const reading = `read ${runId}`;
    const following = `follow ${runId}`;
    const known = threads.get(runId);
    if (known?.change === change) return undefined;
    if (news && known?.news === news && pace.isHeld(following)) return pace.heldUntil(following);
    if (pace.isHeld(reading)) return pace.heldUntil(reading);
    try {
      const { view, messages, size } = await render({ config, runs }, entry);
      threads.set(runId, threadOf(entry, view, messages, await rowsOf(database, runId)));
      pace.succeeded(reading);
      // A run of many nodes changes often and is costly to read.
      pace.hold(reading, 100 + size);
      pace.hold(following, others * READ_PROGRESS_EVERY);
    } catch (error) {
      pace.backOff(reading);
      log.error({ run: runId }, `could not render the run for Slack: ${messageOf(error)}`);
    }
    return undefined;
  }

  async function send(task: Task, botUser: string): Promise<void> {
    const { runId } = task.thread;
    try {
      await deliver({ client, lease, runs, botUser, log }, task, schedule.errors(task));
      schedule.succeeded(task);
    } catch (error) {
      if (hasCode(error, "sender-replaced")) {
        // This replica may have been frozen, and its call may have overwritten the new sender's.
        await doubt(database, runId, task.message.key);
        throw error;
      }
      // A write whose outcome is unknown leaves the stored rows as the only truth.
      threads.delete(runId);
      const level = schedule.isRepeat(task) ? "debug" : "warn";
      log[level]({ run: runId, key: task.message.key }, `could not ${task.kind} in Slack yet: ${messageOf(error)}`);
      schedule.failed(task, error);
      const refusal = refusalOf(error);
      if (refusal) await noteRefusal(database, runId, refusal);
    }
  }

  /** A card that waits for a person is never edited, so its deletion would go unnoticed. */
  async function checkACard(): Promise<void> {
    if (pace.isHeld("check") || pace.isHeld("find")) return;
    pace.hold("check", CHECK_A_CARD_EVERY);
    const card = await nextLiveCard(database, lastChecked);
    if (!card) return;
    lastChecked = card.runId;
    const isThere = await isStillThere(client, card).catch((error) => {
      log.debug({ run: card.runId }, `could not look for the card: ${messageOf(error)}`);
      return true;
    });
    if (!isThere) await doubt(database, card.runId, CARD);
  }

  /** Makes at most one change in Slack, and returns how long to wait. */
  async function step(): Promise<number> {
    const botUser = home()?.user_id;
    if (!botUser || !(await lead())) return STANDBY_EVERY;
    const tasks: Task[] = [];
    let dueAt = clock.now() + POLL_EVERY;
    const entries = await backlog(database);
    for (const entry of entries) {
      dueAt = Math.min(dueAt, (await load(entry, entries.length - 1)) ?? dueAt);
      const thread = threads.get(entry.runId);
      if (!thread) continue;
      const open = tasksOf(thread);
      tasks.push(...open);
      if (open.length > 0) continue;
      await caughtUp(database, thread);
      threads.delete(entry.runId);
    }
    const next = schedule.next(tasks);
    if (typeof next !== "number") return send(next, botUser).then(() => 0);
    await checkACard();
    return Math.min(next, dueAt) - clock.now();
  }

  function standDown(error: unknown): number {
    log.warn(`the Slack sender stands by: ${messageOf(error)}`);
    leading = false;
    threads.clear();
    return STANDBY_EVERY;
  }

  async function loop(): Promise<void> {
    while (!stopped) {
      alarm = new AbortController();
      const wait = await step().catch(standDown);
      if (wait > 0) await clock.sleep(wait, alarm.signal).catch(() => {});
    }
  }

  const unsubscribe = runs.onChange(() => leading && alarm.abort());
  const running = loop();

  return {
    async stop(): Promise<void> {
      stopped = true;
      unsubscribe();
      alarm.abort();
      await running;
      await lease.release().catch(standDown);
    },
  };
}
