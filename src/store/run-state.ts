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

/** A run that has not ended holds its cluster. Only `succeeded` can come back to life, for a rollback. */
export const hasEnded = (state: RunState): boolean => ENDED.some((ended) => ended === state);
