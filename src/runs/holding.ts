import type { Journal } from "../engine/journal.ts";
import type { Plan, Stage } from "../planning/plan.ts";
import { UpkeelError } from "../runtime/errors.ts";
import { inTurns } from "../runtime/turns.ts";
import type { Queryable } from "../store/database.ts";
import { giveBackLease, type Lease, leaseLost, renewLease } from "../store/leases.ts";
import { WORKED_ON } from "../store/run-state.ts";
import { markChanged, type Run } from "../store/runs.ts";
import { type Entry, saveSteps } from "../store/steps.ts";
import { announce, applyMove } from "./apply.ts";
import type { Context } from "./context.ts";
import { type Move, to } from "./life.ts";
import { permits } from "./permit.ts";

type Decide = (run: Run, tx: Queryable) => Move | undefined | Promise<Move | undefined>;

/** A lease in hand. Everything that a worker writes goes through here, and so checks the epoch. */
export class Holding {
  readonly #stop = new AbortController();
  readonly #abort = new AbortController();
  readonly stop = this.#stop.signal;
  readonly abort = this.#abort.signal;
  /** The run as it was last read. */
  latest: Run | undefined;

  constructor(
    private readonly context: Context,
    readonly lease: Lease,
  ) {}

  letGo(reason: unknown = leaseLost(this.lease)): void {
    this.#abort.abort(reason);
  }

  /** Renews the lease, and passes on a stop that a person, the window or a freeze calls for. */
  async renew(): Promise<Run> {
    return this.#heed(await this.#guarded(() => renewLease(this.context.database, this.lease)));
  }

  /** Gives the lease back with the move if it is the `last`, or if it leaves nothing to work on. */
  async move(decide: Decide, last = false): Promise<Run> {
    const { run, moved } = await this.#write(async (run, tx) => {
      const move = await decide(run, tx);
      const moved = move && (await applyMove(this.context, tx, run, move));
      if (last || !WORKED_ON.includes((moved ?? run).state)) await giveBackLease(tx, this.lease);
      return { run, moved };
    });
    if (moved) announce(this.context, moved);
    return moved ?? run;
  }

  journal(serial: number, plan: Plan): Journal {
    const steps = new Map(
      plan.stages.flatMap(({ phase, lanes }) =>
        lanes.flatMap((lane) => lane.steps.map(({ id, kind }) => [id, { id, kind, phase }] as const)),
      ),
    );
    // Every write locks the run's row, so lanes that wrote one by one would queue for it. They share a commit instead.
    const unsaved = new Map<string, Entry & Pick<Stage, "phase">>();
    const save = inTurns(async () => {
      const entries = [...unsaved.values()];
      unsaved.clear();
      const changes = serial === 0 && entries.some(({ phase }) => phase !== "stage");
      const run = await this.#write(async (run, tx) => {
        await saveSteps(tx, { runId: run.id, serial }, entries);
        if (changes && !run.changedCluster) await markChanged(tx, run);
        return run;
      });
      this.context.changed(run.id);
      await this.#heed(run);
    });
    return {
      confirmLease: inTurns(async () => void (await this.renew())),
      record: async (stepId, record) => {
        const step = steps.get(stepId);
        if (!step) throw new UpkeelError("unknown-step", `The plan has no step ${stepId}.`);
        unsaved.set(stepId, { ...step, record });
        await save();
      },
    };
  }

  async #heed(run: Run): Promise<Run> {
    const closing = (now: Run) => !now.course.stop && !permits(now.course, this.context.outlookOf(now).window);
    const heeded = closing(run)
      ? await this.move((now) => (closing(now) ? to(now.state, { ...now.course, stop: "window" }) : undefined))
      : run;
    this.latest = heeded;
    if (heeded.course.stop) this.#stop.abort();
    return heeded;
  }

  #write<T>(work: (run: Run, tx: Queryable) => Promise<T>): Promise<T> {
    return this.#guarded(() =>
      this.context.database.transaction(async (tx) => work(await renewLease(tx, this.lease), tx)),
    );
  }

  /** With the lease or the database gone, what is stored is unknown. The work is let go, and starts again from there. */
  async #guarded<T>(work: () => Promise<T>): Promise<T> {
    if (this.abort.aborted) throw leaseLost(this.lease);
    try {
      return await work();
    } catch (error) {
      if (error instanceof UpkeelError && /^(lease|database)-/.test(error.code)) this.letGo(error);
      throw error;
    }
  }
}
