import { once } from "node:events";
import { createTask } from "node-cron";
import { explain, messageOf } from "../runtime/errors.ts";
import { claimLease, giveBackLease, type Lease } from "../store/leases.ts";
import { lockRun, type Run, unattendedRuns } from "../store/runs.ts";
import { applyMove, moveRun } from "./apply.ts";
import type { Context } from "./context.ts";
import { expireIfDue } from "./decisions.ts";
import { Holding } from "./holding.ts";
import { proceed, to } from "./life.ts";
import { workShift } from "./shift.ts";

const EVERY_TWO_SECONDS = "*/2 * * * * *";

export interface Worker {
  /** Renews leases, expires requests, opens windows and takes up runs. It does not wait for their work, or throw. */
  tick(): Promise<void>;
  /** Resolves when no tick and no work is in progress. */
  idle(): Promise<void>;
  /** Ticks from now on. With `onlyRun`, all other runs are left alone. */
  start(onlyRun?: number): void;
  /** Ticks at once, if started. */
  wake(): void;
  /** Lets go of every run, and gives the leases back so that another replica need not wait. */
  stop(): Promise<void>;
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
  const task = createTask(EVERY_TWO_SECONDS, () => void tick(), {
    logger: { debug, info: debug, warn: debug, error: debug },
  });

  /** One at a time. All who call during a tick share the next one. */
  function tick(): Promise<void> {
    queued ??= last.then(() => {
      queued = undefined;
      return round().catch((error) => log.warn(`could not look after runs: ${explain(error)}`));
    });
    last = queued;
    return last;
  }

  async function round(): Promise<void> {
    if (phase === "stopped") return;
    // A renewal that fails ends its shift, which reports it.
    await Promise.allSettled([...shifts.values()].map(({ holding }) => holding.renew()));
    await giveBackDropped();
    for (const run of await unattendedRuns(database)) {
      if (shifts.has(run.id) || (only ?? run.id) !== run.id) continue;
      await attend(run).catch((error) => log.warn({ run: run.id }, `could not take up the run: ${explain(error)}`));
    }
  }

  async function giveBackDropped(): Promise<void> {
    for (const lease of dropped) {
      await giveBackLease(database, lease);
      dropped.delete(lease);
    }
  }

  async function attend(run: Run): Promise<void> {
    if (run.state === "needs-approval") return void (await expireIfDue(context, run));
    if (run.state === "waiting") {
      if (!context.windowOf(run.cluster).open) return;
      await moveRun(context, run.id, async (now) => (now.state === "waiting" ? proceed(now.course, true) : undefined));
    }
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
    if (shifts.size || last !== awaited) await idle();
  }

  return {
    tick,
    idle,
    wake,
    start(onlyRun) {
      only = onlyRun;
      phase = "started";
      task.start();
      wake();
    },
    async stop() {
      phase = "stopped";
      await task.destroy();
      for (const { holding } of shifts.values()) holding.letGo();
      await idle();
      await giveBackDropped().catch((error) => log.warn(`could not give leases back: ${explain(error)}`));
    },
  };
}
