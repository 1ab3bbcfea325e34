import { setMaxListeners } from "node:events";
import { type Json, type Lane, type Stage, type Step, stepsOf } from "../planning/plan.ts";
import type { Execution, StepRecord } from "../planning/progress.ts";
import { type Clock, MINUTE, SECOND } from "../runtime/clock.ts";
import { messageOf } from "../runtime/errors.ts";
import type { Log } from "../runtime/log.ts";
import { NotYet, waitFor } from "../runtime/wait.ts";
import { listed } from "../runtime/words.ts";
import type { Handlers } from "./handler.ts";
import type { Journal } from "./journal.ts";
import { isInHand, next, nextStep, stretchFrom } from "./next.ts";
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

  async function runLane(lane: Lane): Promise<void> {
    for (let step = nextStep(lane, progress); step; step = nextStep(lane, progress)) {
      if (!isInHand(lane, progress)) {
        if (stop.aborted) return;
        held = holdsUp(lane, step);
        if (held) return halting.abort();
      }
      const result = await runStep(step, bench);
      if (result.state === "failed") fail(step, result.error);
      if (result.state !== "done") return;
    }
  }

  /** With no lane at work, only the cluster can make room: the wait shows on the step that is held up. */
  async function awaitRoom(stage: Stage, waiting: Lane[], step: Step): Promise<Lane[]> {
    const record = { attempt: 1, ...progress.get(step.id), startedAt: clock.now() };
    const state = progress.get(step.id)?.state === "failed" ? "failed" : "stopped";
    const room = async (): Promise<Lane[] | NotYet> => {
      if (stop.aborted) return [];
      const out = await assignment.workersOut();
      const lanes = next(stage, waiting, { active: new Set(), out });
      return lanes.length ? lanes : new NotYet(`out of service: ${listed(out)}`);
    };
    const report = async (note: string): Promise<void> => {
      if (note !== progress.get(step.id)?.note) await bench.record(step, { ...record, state, note });
    };
    const wait = { what: "room within maxUnavailable", timeoutMs: 10 * MINUTE, everyMs: 2 * SECOND };
    return waitFor(wait, room, { clock, signal: abort, report }).catch(async (error: unknown) => {
      await bench.record(step, { ...record, state: "failed", note: messageOf(error), finishedAt: clock.now() });
      fail(step, error);
      return [];
    });
  }

  async function admit(stage: Stage, waiting: Lane[], active: ReadonlySet<string>): Promise<Lane[]> {
    const step = waiting[0] && nextStep(waiting[0], progress);
    if (!step || stop.aborted) return [];
    if (!stage.outage) return next(stage, waiting, { active, out: [] });
    if (!active.size) return awaitRoom(stage, waiting, step);
    const out = await assignment.workersOut().catch(() => undefined);
    return out ? next(stage, waiting, { active, out }) : [];
  }

  async function runStage(stage: Stage): Promise<void> {
    const waiting = new Set(stage.lanes.filter((lane) => nextStep(lane, progress)));
    const active = new Map<string, Promise<void>>();
    const start = (lane: Lane): void => {
      waiting.delete(lane);
      const work = runLane(lane).catch((error: unknown) => lettingGo.abort(error));
      active.set(
        lane.target,
        work.then(() => void active.delete(lane.target)),
      );
    };
    try {
      for (const lane of waiting) if (isInHand(lane, progress) && active.size < stage.limit) start(lane);
      do {
        abort.throwIfAborted();
        const before = new Set(active.keys());
        const inHand = stop.aborted ? [...waiting].filter((lane) => isInHand(lane, progress)) : [];
        const admitted = inHand.slice(0, stage.limit - before.size).concat(await admit(stage, [...waiting], before));
        for (const lane of admitted) start(lane);
        if (!before.size && !admitted.length) return;
        // A lane that ended while the cluster was being asked has made room already.
        if (active.size === before.size + admitted.length) await Promise.race(active.values());
      } while (active.size || waiting.size);
    } finally {
      await Promise.all(active.values());
    }
  }

  for (const step of stepsOf(plan)) remember(step, progress.get(step.id));
  for (const stage of plan.stages) {
    if (assignment.stagingOnly && stage.phase !== "stage") break;
    await runStage(stage);
    abort.throwIfAborted();
    if (failure) return failure;
    if (stage.lanes.some((lane) => nextStep(lane, progress))) return { result: "stopped", ...held };
  }
  return { result: "finished" };
}
