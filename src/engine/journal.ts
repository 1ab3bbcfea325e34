import type { StepRecord } from "../planning/progress.ts";

/** Where one plan's progress is kept. Once the run's lease is lost, both calls throw an error coded `lease-lost`. */
export interface Journal {
  /** Durable when it resolves. */
  record(stepId: string, record: StepRecord): Promise<void>;
  /** Called before every side effect. */
  confirmLease(): Promise<void>;
}
