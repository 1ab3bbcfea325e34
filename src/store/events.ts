import { z } from "zod";
import { type Failure, failureSchema } from "../inspect/cluster.ts";
import type { Queryable } from "./database.ts";
import { safeJson, safeText } from "./safe.ts";

export const personSchema = z.object({
  /** `cli` is break-glass. */
  via: z.enum(["slack", "cli"]),
  /** A Slack user's id, or the name given at the terminal. */
  id: z.string(),
  /** A Slack user's name when they acted. */
  name: z.string().optional(),
  /** Why the glass was broken. */
  reason: z.string().optional(),
  /** Chose to ignore the change windows. */
  now: z.boolean().optional(),
});

export type Person = z.infer<typeof personSchema>;

const eventSchema = z.object({
  /** Rises within a run, in commit order. */
  id: z.coerce.number(),
  at: z.date().transform(Number),
  kind: z.enum([
    // Decisions, which name who took them.
    "requested",
    "approved",
    "rejected",
    "cancel-asked",
    "pause-asked",
    "resumed",
    "retried",
    "rollback-asked",
    "abandon-asked",
    "recovered",
    "froze",
    "unfroze",
    // What followed.
    "approval-needed",
    "expired",
    "staged",
    "started",
    "replanned",
    "taken-over",
    "window-closed",
    "frozen",
    "no-time",
    "decision-needed",
    "reminder",
    "nudge",
    "halted",
    "paused",
    "failed",
    "succeeded",
    "rolled-back",
    "cancelled",
    "abandoned",
  ]),
  /** The plan that the run was at. */
  serial: z.number(),
  by: personSchema.nullable().transform((person) => person ?? undefined),
  /** Plain text that adds to `kind`, or empty. */
  text: z.string(),
});

export type RunEvent = z.infer<typeof eventSchema>;
export type NewEvent = Pick<RunEvent, "kind"> & Partial<Pick<RunEvent, "by" | "text">> & { failure?: Failure };

/** The caller holds the run's row, which keeps a run's events in commit order. */
export async function appendEvent(tx: Queryable, run: { id: number; serial: number }, at: number, event: NewEvent) {
  const { kind, by, text = "", failure } = event;
  await tx.query(
    `INSERT INTO events (run_id, serial, at, kind, person, text, failure, log)
     VALUES ($1, $2, $3, $4, $5, $6, $7::jsonb - 'log', $7::jsonb ->> 'log')`,
    [run.id, run.serial, new Date(at), kind, by && safeJson(by), safeText(text), failure && safeJson(failure)],
  );
}

export async function eventsOf(db: Queryable, runId: number): Promise<RunEvent[]> {
  const { rows } = await db.query(
    "SELECT id, at, kind, serial, person AS by, text FROM events WHERE run_id = $1 ORDER BY id",
    [runId],
  );
  return z.array(eventSchema).parse(rows);
}

const failureRow = eventSchema.pick({ id: true, at: true, serial: true }).extend({
  failure: failureSchema.omit({ log: true }),
});

export async function failuresOf(db: Queryable, runId: number) {
  const { rows } = await db.query(
    "SELECT id, at, serial, failure FROM events WHERE run_id = $1 AND failure IS NOT NULL ORDER BY id",
    [runId],
  );
  return z
    .array(failureRow)
    .parse(rows)
    .map(({ id, at, serial, failure }) => ({ ...failure, eventId: id, at, serial }));
}

export async function readFailureLog(db: Queryable, runId: number, eventId: number): Promise<string | undefined> {
  const { rows } = await db.query("SELECT log FROM events WHERE run_id = $1 AND id = $2 AND log IS NOT NULL", [
    runId,
    eventId,
  ]);
  return z.object({ log: z.string() }).optional().parse(rows[0])?.log;
}
