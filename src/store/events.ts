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

export const eventSchema = z.object({
  /** Rises within a run or a ticket, in commit order. */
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
export interface NewEvent extends Pick<RunEvent, "kind">, Partial<Pick<RunEvent, "by" | "text">> {
  failure?: Failure;
  /** The person's own words, which `text` may repeat. */
  reason?: string;
  overrode?: "blockers" | "freeze" | "soak";
}

export type Subject = { kind: "run"; id: number; serial: number } | { kind: "ticket"; id: number };

/** Returns the event's id. The caller holds the subject's row, which keeps its events in commit order. */
export async function appendEvent(
  tx: Queryable,
  subject: Subject,
  at: number,
  event: NewEvent & { planHash?: string; configHash?: string },
): Promise<number> {
  const { kind, by, text = "", failure, reason = "", overrode, planHash, configHash } = event;
  const owner = subject.kind === "run" ? [subject.id, null, subject.serial] : [null, subject.id, 0];
  const said = [by && safeJson(by), safeText(text), safeText(reason), failure && safeJson(failure)];
  const { rows } = await tx.query(
    `INSERT INTO events
       (run_id, ticket_id, serial, at, kind, person, text, reason, failure, log, overrode, plan_hash, config_hash)
     VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9::jsonb - 'log', $9::jsonb ->> 'log', $10, $11, $12) RETURNING id`,
    [...owner, new Date(at), kind, ...said, overrode, planHash, configHash],
  );
  return eventSchema.pick({ id: true }).parse(rows[0]).id;
}

const eventsBy =
  (column: "run_id" | "ticket_id") =>
  async (db: Queryable, id: number): Promise<RunEvent[]> => {
    const { rows } = await db.query(
      `SELECT id, at, kind, serial, person AS by, text FROM events WHERE ${column} = $1 ORDER BY id`,
      [id],
    );
    return z.array(eventSchema).parse(rows);
  };

export const eventsOf = eventsBy("run_id");
export const ticketEventsOf = eventsBy("ticket_id");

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
