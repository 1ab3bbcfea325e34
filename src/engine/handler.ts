import type { Json, Plan, Step } from "../planning/plan.ts";
import type { Clock } from "../runtime/clock.ts";
import type { Log } from "../runtime/log.ts";
import type { NotYet, Probe, Wait } from "../runtime/wait.ts";

export interface StepContext {
  plan: Plan;
  step: Step;
  attempt: number;
  clock: Clock;
  log: Log;
  /** Set when the run wants a safe point. A step that can back out to one does so, and throws `stopped`. */
  stop: AbortSignal;
  /** Waits, and shows in the run what for. */
  wait<T>(wait: Wait, probe: Probe<T>): Promise<T>;
  /** Stores the step's output at once, so that it outlives a crash. */
  keep(output: Json): Promise<void>;
  /** What the step had stored when it began: before a crash, a stop or a retry. */
  kept: Json | undefined;
  /** Leaves a remark on the finished step. */
  remark(text: string): void;
  isDone(step: Step): boolean;
  /** The latest output of a step of this kind on this target. */
  outputOf(kind: string, target: string): Json | undefined;
}

/**
 * A step that changes something. It is observed before it is applied and again after, and only the observation makes
 * it done. While `observe` throws transient errors the outcome is unknown, and nothing is applied.
 */
export interface Action {
  observe(context: StepContext): Promise<"done" | NotYet>;
  /** Joins the change if it is already under way. */
  apply(context: StepContext): Promise<void>;
  /** How long an unknown outcome is waited out, where that is longer than usual. */
  patienceMs?: number;
}

/** A step that watches the cluster until something holds. */
export type Gate = (context: StepContext) => Promise<void>;

export type Handlers = Record<string, Action | Gate>;
