import type { z } from "zod";
import type { Script } from "../runtime/shell.ts";

type Params = Record<string, string | number | boolean | readonly string[] | undefined>;

/**
 * A read that changes nothing. Its script prints fields with `field NAME VALUE`, and the schema parses them, all
 * strings, into the answer. A real node runs the script; a simulated one goes by the kind and parameters.
 */
export interface Query<T> {
  kind: string;
  params: Params;
  script: Script;
  schema: z.ZodType<T>;
  /** A minute, unless it says otherwise. */
  timeoutMs?: number;
}

/** A change. Its script stops at the first error, and is safe to run again from the top. */
export interface Job {
  kind: string;
  params: Params;
  script: Script;
}

export interface JobName {
  /** The run's key. */
  run: string;
  name: string;
}

/** `lost`: it began, and is gone without an exit status, as after a reboot. */
export type JobStatus =
  | { state: "absent" }
  | { state: "running" | "lost"; attempt: number; output: string }
  | { state: "exited"; attempt: number; output: string; code: number };

export interface Exit {
  code: number;
  output: string;
}

/** The status of a command that was ended at its deadline, as coreutils' `timeout` has it. */
export const TIMED_OUT = 124;

export interface Turn {
  attempt: number;
  epoch: number;
  /** After this the node ends the job, so that one that hangs cannot keep out all others. */
  timeoutMs: number;
}

/** The epoch of work that belongs to no run, and touches nothing that runs. It fences nobody out, and is never refused. */
export const UNFENCED = 0;

/** A node. Any call throws a transient error while it is out of reach. */
export interface Host {
  read<T>(query: Query<T>): Promise<T>;
  /** From now on, the node starts no job for a lower epoch. Throws `fenced` if it has seen a higher one. */
  fence(epoch: number): Promise<void>;
  /**
   * Fences, then starts the job detached, unless this attempt or a later one is running or has exited. A node runs one
   * job at a time, and answers `busy` while it runs another.
   */
  start(name: JobName, job: Job, turn: Turn): Promise<"started" | "busy">;
  /** Answers at once, unless the job is running: then when it ends, or after `waitMs`. */
  status(name: JobName, waitMs: number): Promise<JobStatus>;
  upload(localPath: string, remotePath: string): Promise<void>;
  /** Copies a file to another node. */
  copy(path: string, to: Host, toPath: string): Promise<void>;
}
