import { z } from "zod";

const ENDED = ["succeeded", "rolled-back", "rejected", "expired", "cancelled", "abandoned"] as const;

export const runStateSchema = z.enum([
  "needs-approval",
  "staging",
  // For the change window.
  "waiting",
  "running",
  "paused",
  "failed",
  "rolling-back",
  // Letting go of the cluster as it is, on the way to `cancelled`, `abandoned`, `rejected` or `expired`.
  "releasing",
  ...ENDED,
]);

export type RunState = z.infer<typeof runStateSchema>;

/** A run that has not ended holds its cluster. One that has comes back to life only for a rollback. */
export const hasEnded = (state: RunState): boolean => ENDED.some((ended) => ended === state);

/** The states in which a worker carries out a plan. */
export const WORKED_ON: readonly RunState[] = ["staging", "running", "rolling-back", "releasing"];

/** The states in which an approved plan goes ahead by itself, unless it is paused. */
export const UNDER_WAY: readonly RunState[] = ["staging", "waiting", "running", "rolling-back"];
