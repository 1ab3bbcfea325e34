import { z } from "zod";
import type { Plan, Step } from "./plan.ts";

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
