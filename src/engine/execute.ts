import { setMaxListeners } from "node:events";
import type { Company } from "../facts/company.ts";
import { type Json, type Lane, type Step, stepsOf } from "../planning/plan.ts";
import type { Execution, StepRecord } from "../planning/progress.ts";
import type { Clock } from "../runtime/clock.ts";
import type { Log } from "../runtime/log.ts";
import type { Handlers } from "./handler.ts";
import type { Journal } from "./journal.ts";
import { isInHand, nextStep, stretchFrom } from "./next.ts";
import type { Floor } from "./stage.ts";
import { runStage } from "./stage.ts";
import { type Bench, runStep } from "./step.ts";

export interface Permits {
  /** Asked at each safe point, of the steps up to the next one. On a no, the run stops there. */
  fits?(steps: readonly Step[]): boolean;
  /** The ids of the steps whose question a person has said yes to. */
  granted?: readonly string[];
}

/** With neither field, the stop was asked for. */
export interface Stopped {
  result: "stopped";
  noTime?: boolean;
  asks?: { stepId: string; question: string };
}

export interface Assignment extends Execution, Permits {
  journal: Journal;
  /** Given the check that has to pass before every side effect. */
  handlers(guard: () => Promise<void>): Handlers;
  stagingOnly: boolean;
  stop: AbortSignal;
  abort: AbortSignal;
  clock: Clock;
  log: Log;
  /** The workers that are out of service. */
  workersOut(): Promise<string[]>;
  /** Knows which workers may be out together. */
  company(): Promise<Company>;
  hasLeft(target: string): Promise<boolean>;
}

export type Ending =
  { result: "finished" } | Stopped | { result: "failed"; step: Step; error: unknown; startedAt: number };

/** Carries out what is left of a plan. Throws when `abort` is set or the journal fails, once every lane has let go. */
export async function execute(assignment: Assignment): Promise<Ending> {
  const { plan, journal, clock } = assignment;
  const progress = new Map(assignment.progress);
  const outputs = new Map<string, Json>();
  const halting = new AbortController();
  const lettingGo = new AbortController();
  const stop = AbortSignal.any([assignment.stop, halting.signal]);
  const abort = AbortSignal.any([assignment.abort, lettingGo.signal]);
  setMaxListeners(0, abort);
  let failure: Ending | undefined;
  let held: Omit<Stopped, "result"> | undefined;

  function remember(step: Step, record: StepRecord | undefined): void {
    if (record) progress.set(step.id, record);
    if (record?.output !== undefined) outputs.set(`${step.kind} ${step.target}`, record.output);
  }

  /** A journal that fails ends the execution, whatever a handler makes of the error. */
  async function journalled(write: () => Promise<void>): Promise<void> {
    abort.throwIfAborted();
    await write().catch((error: unknown) => lettingGo.abort(error));
    abort.throwIfAborted();
  }

  const bench: Bench = {
    ...assignment,
    handlers: assignment.handlers(() => journalled(() => journal.confirmLease())),
    stop,
    abort,
    recordOf: (step) => progress.get(step.id),
    async record(step, record) {
      await journalled(() => journal.record(step.id, record));
      remember(step, record);
    },
    outputOf: (kind, target) => outputs.get(`${kind} ${target}`),
  };

  function fail(step: Step, error: unknown): void {
    failure ??= { result: "failed", step, error, startedAt: progress.get(step.id)?.startedAt ?? clock.now() };
    halting.abort();
  }

  function holdsUp(lane: Lane, step: Step): typeof held {
    if (step.question && !assignment.granted?.includes(step.id)) {
      return { asks: { stepId: step.id, question: step.question } };
    }
    return assignment.fits?.(stretchFrom(lane, step)) === false ? { noTime: true } : undefined;
  }

  async function runLane(lane: Lane, stepDone: (step: Step) => void): Promise<void> {
    for (let step = nextStep(lane, progress); step; step = nextStep(lane, progress)) {
      if (!isInHand(lane, progress)) {
        if (stop.aborted) return;
        held = holdsUp(lane, step);
        if (held) return halting.abort();
      }
      const result = await runStep(step, bench);
      if (result.state === "failed") fail(step, result.error);
      if (result.state !== "done") return;
      stepDone(step);
    }
  }

  const floor: Floor = {
    ...assignment,
    progress,
    stop,
    abort,
    record: bench.record,
    fail,
    runLane: (lane, stepDone) => runLane(lane, stepDone).catch((error: unknown) => lettingGo.abort(error)),
  };

  for (const step of stepsOf(plan)) remember(step, progress.get(step.id));
  for (const stage of plan.stages) {
    if (assignment.stagingOnly && stage.phase !== "stage") break;
    await runStage(stage, floor);
    abort.throwIfAborted();
    if (failure) return failure;
    if (stage.lanes.some((lane) => nextStep(lane, progress))) return { result: "stopped", ...held };
  }
  return { result: "finished" };
}
