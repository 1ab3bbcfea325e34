import type { Company } from "../facts/company.ts";
import type { Lane, Stage, Step } from "../planning/plan.ts";
import type { Progress, StepRecord } from "../planning/progress.ts";
import { type Clock, MINUTE, SECOND } from "../runtime/clock.ts";
import { messageOf } from "../runtime/errors.ts";
import { NotYet, waitFor } from "../runtime/wait.ts";
import { listed } from "../runtime/words.ts";
import { isInHand, next, nextInCompany, nextStep } from "./next.ts";

/** What the stages of one execution share. */
export interface Floor {
  progress: Progress;
  clock: Clock;
  stop: AbortSignal;
  abort: AbortSignal;
  workersOut(): Promise<string[]>;
  company(): Promise<Company>;
  record(step: Step, record: StepRecord): Promise<void>;
  fail(step: Step, error: unknown): void;
  /** Never rejects. */
  runLane(lane: Lane, stepDone: (step: Step) => void): Promise<void>;
}

/** With no lane at work, only the cluster can make room: the wait shows on the step that is held up. */
async function awaitRoom(floor: Floor, step: Step, admit: (out: string[]) => Lane[]): Promise<Lane[]> {
  const { progress, clock, stop } = floor;
  const record = { attempt: 1, ...progress.get(step.id), startedAt: clock.now() };
  const state = progress.get(step.id)?.state === "failed" ? "failed" : "stopped";
  const room = async (): Promise<Lane[] | NotYet> => {
    if (stop.aborted) return [];
    const out = await floor.workersOut();
    const lanes = admit(out);
    return lanes.length ? lanes : new NotYet(`out of service: ${listed(out)}`);
  };
  const report = async (note: string): Promise<void> => {
    if (note !== progress.get(step.id)?.note) await floor.record(step, { ...record, state, note });
  };
  const wait = { what: "room within maxUnavailable", timeoutMs: 10 * MINUTE, everyMs: 2 * SECOND };
  return waitFor(wait, room, { clock, signal: floor.abort, report }).catch(async (error: unknown) => {
    await floor.record(step, { ...record, state: "failed", note: messageOf(error), finishedAt: clock.now() });
    floor.fail(step, error);
    return [];
  });
}

async function admit(floor: Floor, stage: Stage, waiting: Lane[], active: readonly Lane[]): Promise<Lane[]> {
  const { progress } = floor;
  const step = waiting[0] && nextStep(waiting[0], progress);
  if (!step || floor.stop.aborted || active.length >= stage.limit) return [];
  if (!stage.outage) return next(stage, waiting, { active: new Set(active.map(({ target }) => target)), out: [] });
  // If the cluster cannot be asked who goes well together, nodes go singly.
  const isChoice = stage.limit > 1 && waiting.length + active.length > 1;
  const company = isChoice ? await floor.company().catch(() => undefined) : undefined;
  const given = (out: string[]): Lane[] => nextInCompany(stage, waiting, { active, out, progress }, company);
  return active.length ? floor.workersOut().then(given, () => []) : awaitRoom(floor, step, given);
}

/** A sliding window: a lane starts as soon as there is room for it, whichever lane made that room. */
export async function runStage(stage: Stage, floor: Floor): Promise<void> {
  const { progress } = floor;
  const waiting = new Set(stage.lanes.filter((lane) => nextStep(lane, progress)));
  const active = new Map<Lane, Promise<void>>();
  let madeRoom = (): void => {};

  function start(lane: Lane): void {
    waiting.delete(lane);
    // A drain that is over no longer needs its budgets.
    const work = floor.runLane(lane, ({ kind }) => kind === "drain" && madeRoom());
    const ended = work.then(() => {
      active.delete(lane);
      madeRoom();
    });
    active.set(lane, ended);
  }

  try {
    for (const lane of waiting) if (isInHand(lane, progress) && active.size < stage.limit) start(lane);
    do {
      floor.abort.throwIfAborted();
      // Made before the cluster is asked, since a lane may end meanwhile.
      const room = new Promise<void>((resolve) => {
        madeRoom = resolve;
      });
      const before = [...active.keys()];
      const inHand = floor.stop.aborted ? [...waiting].filter((lane) => isInHand(lane, progress)) : [];
      const admitted = inHand
        .slice(0, stage.limit - before.length)
        .concat(await admit(floor, stage, [...waiting], before));
      for (const lane of admitted) start(lane);
      if (!before.length && !admitted.length) return;
      await room;
    } while (active.size || waiting.size);
  } finally {
    await Promise.all(active.values());
  }
}
