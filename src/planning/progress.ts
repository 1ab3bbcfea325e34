import { z } from "zod";
import { type Plan, type Step, stepsOf } from "./plan.ts";

export const stepRecordSchema = z.object({
  /** `stopped`: begun, then backed out to a safe point. It runs again on resume. */
  state: z.enum(["running", "done", "failed", "stopped"]),
  /** Rises when a failed step is tried again, and not when a run is taken over. */
  attempt: z.number().int(),
  startedAt: z.number(),
  finishedAt: z.number().optional(),
  /** While running, what it waits for. Afterwards, why it failed or what it left undone. */
  note: z.string().optional(),
  output: z.json().optional(),
});

export type StepRecord = z.infer<typeof stepRecordSchema>;

/** By step id. A step with no record has not begun. */
export type Progress = ReadonlyMap<string, StepRecord>;

/** A plan and how far it got. */
export interface Execution {
  plan: Plan;
  progress: Progress;
}

export const isDone = (progress: Progress, step: Step): boolean => progress.get(step.id)?.state === "done";

/** Whether anything past staging has begun. */
export const enteredWindow = ({ plan, progress }: Execution): boolean =>
  plan.stages.some(
    ({ phase, lanes }) => phase !== "stage" && lanes.some(({ steps }) => steps.some(({ id }) => progress.has(id))),
  );

export const hasBegun = ({ plan, progress }: Execution, kinds: readonly string[]): boolean =>
  stepsOf(plan).some(({ id, kind }) => kinds.includes(kind) && progress.has(id));

export function upgradeIn([upgrade]: readonly Execution[]): Execution {
  if (!upgrade) throw new TypeError("A run's history begins with its upgrade.");
  return upgrade;
}

/** The records of a node's steps of one kind, in every plan of a run. */
export type Records = (kind: string, node: string) => StepRecord[];

export function recordsIn(history: readonly Execution[]): Records {
  const records = new Map<string, StepRecord[]>();
  for (const { plan, progress } of history) {
    for (const { id, kind, target } of stepsOf(plan)) {
      const record = progress.get(id);
      if (record) records.set(`${kind} ${target}`, [...(records.get(`${kind} ${target}`) ?? []), record]);
    }
  }
  return (kind, node) => records.get(`${kind} ${node}`) ?? [];
}
