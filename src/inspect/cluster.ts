import { z } from "zod";
import type { Finding } from "../checks/finding.ts";
import type { Address, ClusterConfig } from "../config/config.ts";
import type { Permits, Stopped } from "../engine/execute.ts";
import type { Journal } from "../engine/journal.ts";
import type { WantedVersion } from "../facts/version.ts";
import type { Plan } from "../planning/plan.ts";
import type { Execution } from "../planning/progress.ts";
import type { Rollback } from "../planning/rollback.ts";
import type { Log } from "../runtime/log.ts";

export interface Inspection {
  plan: Plan;
  findings: Finding[];
}

export interface Overview {
  /** The API server's. */
  version: string;
  distribution: string;
  /** The newest release of that minor, if `releases` can tell and it is newer. */
  newestPatch?: string;
  /** `login` is absent where upkeel never logs in. */
  nodes: { name: string; controlPlane: boolean; version: string; ready: boolean; cordoned: boolean; login?: Address }[];
}

export interface Review extends Inspection {
  /** Why the earlier approval no longer covers the run, if it does not. */
  approveAgain?: string;
}

/** Everything in it is redacted. */
export const failureSchema = z.object({
  stepId: z.string(),
  /** The node, or the cluster's name. */
  target: z.string(),
  title: z.string(),
  /** What the step reported. */
  message: z.string(),
  /** Absent when no rule matched. */
  cause: z.object({ kind: z.string(), summary: z.string() }).optional(),
  /** At most ten lines. */
  evidence: z.array(z.string()),
  fix: z.string().optional(),
  retry: z.enum(["may-help", "after-fix", "no"]),
  /** How the cluster stands now, in a sentence or two. */
  state: z.string(),
  /** All that was collected, up to 256 kB. */
  log: z.string(),
});

export type Failure = z.infer<typeof failureSchema>;

export type Outcome = { result: "finished" } | Stopped | { result: "failed"; failure: Failure };

export interface Work extends Execution, Permits {
  /** Names the run on the cluster and in its nodes' directories: unique across databases, of `[a-z0-9-]`, sorting by time. */
  key: string;
  /** Higher than any that was ever used on this cluster. Nodes refuse a lower one from then on. */
  epoch: number;
  journal: Journal;
  /** Stops after the `stage` phase, with the result `finished`. */
  stagingOnly: boolean;
  /** Asks for a stop at the next safe point. */
  stop: AbortSignal;
  /** Lets go at once, recording nothing, so that another replica can take over. */
  abort: AbortSignal;
  log: Log;
}

/** All that the rest of upkeel can do with a cluster. It connects on first use; only `carryOut` changes what runs. */
export interface Cluster {
  overview(): Promise<Overview>;
  /** Throws for a downgrade, an unknown release, a cluster that is there already (`up-to-date`) or one out of reach. */
  inspect(version: WantedVersion): Promise<Inspection>;
  /** Inspects, then stages and dry-starts with no run, and removes what it staged. What fails there is a blocker. */
  dryStart(version: WantedVersion, log: Log): Promise<Inspection>;
  /**
   * Inspects again before an upgrade starts in its window, resumes or is retried; not when it is taken over. The plan
   * that comes back replaces the stored one, and its steps keep their ids and progress.
   */
  review(upgrade: Execution, occasion: "start" | "resume" | "retry"): Promise<Review>;
  /** The routes that apply to a run, cheapest first. `history` is its plans in order, the upgrade first. */
  rollbacks(key: string, history: readonly Execution[], confirmedOff: readonly string[]): Promise<Rollback[]>;
  /** The plan for Cancel and Abandon. Its steps' notes say what is left behind. */
  release(history: readonly Execution[]): Plan;
  /** The last run that left backups on the nodes, for a rollback when the database is gone. */
  recover(): Promise<{ key: string; upgrade: Execution }>;
  /** Fences the nodes, then carries out what is left of the plan. Throws only for `abort` or a failing journal. */
  carryOut(work: Work): Promise<Outcome>;
  close(): void;
}

export type OpenCluster = (config: ClusterConfig) => Cluster;
