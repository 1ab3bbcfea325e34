import { once } from "node:events";
import { createTask } from "node-cron";
import { explain, messageOf } from "../runtime/errors.ts";
import { claimLease, giveBackLease, type Lease } from "../store/leases.ts";
import { WORKED_ON } from "../store/run-state.ts";
import { lockRun, type Run, unattendedRuns } from "../store/runs.ts";
import { applyMove, moveRun } from "./apply.ts";
import type { Context } from "./context.ts";
import { Holding } from "./holding.ts";
import { to } from "./life.ts";
import { deliverPages } from "./paging.ts";
import { workShift } from "./shift.ts";
import { survey } from "./survey.ts";
import { tendTickets } from "./ticket-decisions.ts";
import { dueMove } from "./waiting.ts";

const EVERY_TWO_SECONDS = "*/2 * * * * *";
const EVERY_TEN_SECONDS = "*/10 * * * * *";

export interface Worker {
  /** Renews leases, expires requests, opens windows, takes up runs and pages. It does not wait for their work, or throw. */
  tick(): Promise<void>;
  /** Refreshes the oldest few of the fleet's observations. It does not throw. */
  survey(): Promise<void>;
  /** Resolves when no tick and no work is in progress. */
  idle(): Promise<void>;
  /** Ticks and surveys from now on. With `onlyRun`, all else is left alone. */
  start(onlyRun?: number): void;
  /** Ticks at once, if started. */
  wake(): void;
  /** Lets go of every run, and gives the leases back so that another replica need not wait. */
  stop(): Promise<void>;
}

/** Work that runs beside the ticks, since it waits on the network. A call while it runs joins it. */
function chore(work: () => Promise<void>, onError: (error: unknown) => void) {
  let running: Promise<void> | undefined;
  const over = () => {
    running = undefined;
  };
  return { run: () => (running ??= work().catch(onError).finally(over)), over: () => running };
}

export function createWorker(context: Context): Worker {
  const { database, log } = context;
  const shifts = new Map<number, { holding: Holding; over: Promise<void> }>();
  /** Leases to give back once the database answers. */
  const dropped = new Set<Lease>();
  let only: number | undefined;
  let phase: "made" | "started" | "stopped" = "made";
  let last = Promise.resolve();
  let queued: Promise<void> | undefined;

  const debug = (message: string | Error) => log.debug(messageOf(message));
  const logger = { debug, info: debug, warn: debug, error: debug };
  const stopping = new AbortController();
  const warn = (what: string) => (error: unknown) => log.warn(`could not ${what}: ${explain(error)}`);
  const pager = chore(() => deliverPages(context, stopping.signal, only), warn("deliver pages"));
  const surveyor = chore(() => survey(context, stopping.signal), warn("look at the fleet"));
  const ticking = createTask(EVERY_TWO_SECONDS, () => void tick(), { logger });
  const surveying = createTask(EVERY_TEN_SECONDS, () => void surveyor.run(), { logger });

  /** One at a time. All who call during a tick share the next one. */
  function tick(): Promise<void> {
    queued ??= last.then(() => {
      queued = undefined;
      return round().catch(warn("look after runs"));
    });
    last = queued;
    return last;
  }

  async function round(): Promise<void> {
    if (phase === "stopped") return;
    // A renewal that fails ends its shift, which reports it.
    await Promise.allSettled([...shifts.values()].map(({ holding }) => holding.renew()));
    await giveBackDropped();
    // Before the runs, so that a group's failure halts it before another of its runs is taken up.
    if (only === undefined) await tendTickets(context);
    for (const run of await unattendedRuns(database)) {
      if (shifts.has(run.id) || (only ?? run.id) !== run.id) continue;
      await attend(run).catch((error) => log.warn({ run: run.id }, `could not take up the run: ${explain(error)}`));
    }
    void pager.run();
  }

  async function giveBackDropped(): Promise<void> {
    for (const lease of dropped) {
      await giveBackLease(database, lease);
      dropped.delete(lease);
    }
  }

  async function attend(run: Run): Promise<void> {
    const due = dueMove(context, run);
    if (due) await moveRun(context, run.id, async (now) => dueMove(context, now));
    if (!WORKED_ON.includes((due ?? run).state)) return;
    const lease = await database.transaction(async (tx) => {
      const claimed = await claimLease(tx, run.id);
      if (!claimed?.lapsed) return claimed;
      const taken = await lockRun(tx, run.id);
      await applyMove(context, tx, taken, to(taken.state, taken.course, { kind: "taken-over" }));
      return claimed;
    });
    if (!lease) return;
    if (phase === "stopped") return void dropped.add(lease);
    const holding = new Holding(context, lease);
    shifts.set(run.id, { holding, over: work(holding) });
  }

  async function work(holding: Holding): Promise<void> {
    const { lease, abort } = holding;
    // An inspection cannot be interrupted, and is not waited for: whatever it tries to write later is refused.
    const aborted = once(abort, "abort").then(() => Promise.reject(abort.reason));
    try {
      await Promise.race([workShift(context, holding), aborted]);
      shifts.delete(lease.runId);
      wake();
    } catch (error) {
      holding.letGo(error);
      shifts.delete(lease.runId);
      dropped.add(lease);
      log[phase === "stopped" ? "info" : "warn"]({ run: lease.runId }, `let go of the run: ${explain(error)}`);
    }
  }

  function wake(): void {
    if (phase === "started") void tick();
  }

  async function idle(): Promise<void> {
    const awaited = last;
    await Promise.all([awaited, ...[...shifts.values()].map(({ over }) => over)]);
    await pager.over();
    if (shifts.size || last !== awaited) await idle();
  }

  return {
    tick,
    survey: surveyor.run,
    idle,
    wake,
    start(onlyRun) {
      only = onlyRun;
      phase = "started";
      ticking.start();
      wake();
      if (only !== undefined) return;
      surveying.start();
      void surveyor.run();
    },
    async stop() {
      phase = "stopped";
      if (only === undefined) stopping.abort();
      await Promise.all([ticking.destroy(), surveying.destroy()]);
      for (const { holding } of shifts.values()) holding.letGo();
      await idle();
      await giveBackDropped().catch(warn("give leases back"));
      // A command ends as soon as its run has failed, and there may be no bot to page for it.
      if (only !== undefined && !stopping.signal.aborted) await pager.run();
      stopping.abort();
    },
  };
}
