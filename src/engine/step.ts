import type { Json, Plan, Step } from "../planning/plan.ts";
import type { StepRecord } from "../planning/progress.ts";
import { type Clock, MINUTE, SECOND } from "../runtime/clock.ts";
import { hasCode, isTransient, messageOf, UpkeelError } from "../runtime/errors.ts";
import type { Log } from "../runtime/log.ts";
import { NotYet, type Probe, type Wait, waitFor } from "../runtime/wait.ts";
import type { Action, Handlers, StepContext } from "./handler.ts";

/** What the steps of one execution share. */
export interface Bench {
  plan: Plan;
  handlers: Handlers;
  clock: Clock;
  log: Log;
  stop: AbortSignal;
  abort: AbortSignal;
  recordOf(step: Step): StepRecord | undefined;
  record(step: Step, record: StepRecord): Promise<void>;
  outputOf(kind: string, target: string): Json | undefined;
  /** Whether the target is a worker that has left the cluster. */
  hasLeft(target: string): Promise<boolean>;
}

export type StepResult = { state: "done" | "stopped" } | { state: "failed"; error: unknown };

/** A wait is shown once it has lasted this long, and its reason is brought up to date no more often. */
const REPORT_EVERY = 3 * SECOND;

/** Long enough for a node to reboot. */
export const PATIENCE = 5 * MINUTE;

export async function act(action: Action, context: StepContext): Promise<void> {
  const { target, title, optional } = context.step;
  const wait = {
    what: `an answer about ${target}`,
    timeoutMs: optional ? 20 * SECOND : (action.patienceMs ?? PATIENCE),
    everyMs: SECOND,
  };
  const observe = (): Promise<string | undefined> =>
    context.wait(wait, async () => {
      const seen = await action.observe(context);
      return seen instanceof NotYet ? seen.why : undefined;
    });
  if ((await observe()) === undefined) return;
  await action.apply(context);
  const why = await observe();
  if (why !== undefined) throw new UpkeelError("no-effect", `"${title}" ran on ${target}, but ${why}.`);
}

/** Carries out one step and records how it ended. Throws only when the run has to be let go of. */
export async function runStep(step: Step, bench: Bench): Promise<StepResult> {
  const { clock, abort } = bench;
  const log = bench.log.child({ step: step.id, node: step.target });
  const before = bench.recordOf(step);
  let record: StepRecord = {
    state: "running",
    attempt: (before?.attempt ?? 1) + (before?.state === "failed" ? 1 : 0),
    startedAt: before?.state === "running" ? before.startedAt : clock.now(),
    output: before?.output,
  };
  const update = (change: Partial<StepRecord>): Promise<void> => {
    record = { ...record, ...change };
    return bench.record(step, record);
  };
  let reportedAt = clock.now();
  let remark: string | undefined;

  async function report(note: string): Promise<void> {
    if (note === record.note || clock.now() - reportedAt < REPORT_EVERY) return;
    reportedAt = clock.now();
    await update({ note });
  }

  const wait = <T>(what: Wait, probe: Probe<T>): Promise<T> =>
    waitFor(
      what,
      () =>
        probe().catch(async (error: unknown) => {
          if (isTransient(error) && (await bench.hasLeft(step.target))) throw new UpkeelError("left", "The node left.");
          throw error;
        }),
      { clock, signal: abort, report },
    );

  async function finish(state: StepRecord["state"], note?: string): Promise<void> {
    await update({ state, note, finishedAt: clock.now() });
    log[state === "failed" ? "error" : "info"]({ note, ms: clock.now() - record.startedAt }, `step ${state}`);
  }

  await update({});
  log.info({ attempt: record.attempt }, "step started");
  try {
    const handler = bench.handlers[step.kind];
    if (!handler) throw new UpkeelError("unknown-step", `This version of upkeel has no step "${step.kind}".`);
    const context: StepContext = {
      plan: bench.plan,
      step,
      attempt: record.attempt,
      clock,
      log,
      stop: bench.stop,
      wait,
      keep: (output) => update({ output }),
      kept: before?.output,
      remark: (text) => {
        remark = text;
      },
      isDone: (other) => bench.recordOf(other)?.state === "done",
      outputOf: bench.outputOf,
    };
    await (typeof handler === "function" ? handler(context) : act(handler, context));
  } catch (error) {
    abort.throwIfAborted();
    if (hasCode(error, "stopped")) return finish("stopped").then(() => ({ state: "stopped" }));
    if (await bench.hasLeft(step.target)) remark = `${step.target} left the cluster.`;
    else if (step.optional) remark = `Left undone on ${step.target}: ${step.title}. ${messageOf(error)}`;
    else return finish("failed", messageOf(error)).then(() => ({ state: "failed", error }));
  }
  await finish("done", remark);
  return { state: "done" };
}
