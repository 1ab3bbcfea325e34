import type { Plan } from "./plan.ts";

/** One way back from a run. */
export type Rollback = {
  route: "clean-up" | "revert" | "restore";
  /** What it does, in a sentence or two. */
  summary: string;
  /** What it loses, a line each, the worst first. Empty when nothing. */
  loses: string[];
  /** Nodes that did not answer and are not confirmed off. Restore is refused while there are any. */
  unreachable: string[];
} & ({ plan: Plan } | { refused: string });
