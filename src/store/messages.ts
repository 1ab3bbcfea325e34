import { z } from "zod";
import type { Queryable } from "./database.ts";

export const CARD = "card";

const optional = z.string().nullable();
const rowSchema = z.object({ key: z.string(), ts: optional, shown: optional, gist: optional });
const backlogSchema = z.object({ runId: z.number(), change: z.string(), ticket: z.boolean(), news: optional });
const cardSchema = z.object({ runId: z.number(), channel: z.string(), ts: z.string() });

/** With no `ts`, a post whose outcome is unknown. With no `shown`, a message whose text is in doubt. */
export type MessageRow = z.infer<typeof rowSchema>;
/** Here and below, `runId` may be a ticket's id. */
export type Backlog = z.infer<typeof backlogSchema>;
export type Card = z.infer<typeof cardSchema>;

const CARDS = `SELECT run_id AS "runId", channel, ts FROM slack_messages JOIN (
    SELECT id, channel, live FROM runs UNION ALL SELECT id, channel, state = 'needs-approval' FROM tickets
  ) AS subjects ON subjects.id = run_id
  WHERE slack_messages.key = '${CARD}' AND ts IS NOT NULL`;

/** `news` stays the same while only a run's steps change. */
export async function backlog(db: Queryable): Promise<Backlog[]> {
  const { rows } =
    await db.query(`SELECT run_id AS "runId", change::text, EXISTS (SELECT 1 FROM tickets WHERE id = run_id) AS ticket,
       (SELECT concat(state, (SELECT max(id) FROM events WHERE run_id = runs.id)) FROM runs WHERE id = run_id) AS news
     FROM slack_backlog ORDER BY run_id`);
  return z.array(backlogSchema).parse(rows);
}

/** Takes the run off the backlog, unless it has changed again or is changing now. */
export async function caughtUp(db: Queryable, { runId, change }: Pick<Backlog, "runId" | "change">): Promise<void> {
  await db.query(
    `DELETE FROM slack_backlog WHERE run_id IN
      (SELECT run_id FROM slack_backlog WHERE run_id = $1 AND change = $2 FOR UPDATE SKIP LOCKED)`,
    [runId, change],
  );
}

export async function noteRefusal(db: Queryable, runId: number, refusal: string): Promise<void> {
  await db.query("UPDATE slack_backlog SET refusal = $2 WHERE run_id = $1", [runId, refusal]);
}

export async function refusalFor(db: Queryable, runId: number): Promise<string | undefined> {
  const { rows } = await db.query("SELECT refusal FROM slack_backlog WHERE run_id = $1", [runId]);
  return z.array(z.object({ refusal: optional })).parse(rows)[0]?.refusal ?? undefined;
}

export async function rowsOf(db: Queryable, runId: number): Promise<Map<string, MessageRow>> {
  const { rows } = await db.query("SELECT key, ts, shown, gist FROM slack_messages WHERE run_id = $1", [runId]);
  return new Map(rows.map((row) => rowSchema.parse(row)).map((row) => [row.key, row]));
}

/** Has a message sent again. It needs no lease, since at worst it costs one edit. */
export async function doubt(db: Queryable, runId: number, key: string): Promise<void> {
  await db.query(
    `WITH doubted AS (UPDATE slack_messages SET shown = NULL WHERE run_id = $1 AND key = $2)
     INSERT INTO slack_backlog (run_id) VALUES ($1) ON CONFLICT (run_id) DO UPDATE SET change = excluded.change`,
    [runId, key],
  );
}

export async function cardsOf(db: Queryable, runIds: readonly number[]): Promise<Card[]> {
  return z.array(cardSchema).parse((await db.query(`${CARDS} AND run_id = ANY($1)`, [runIds])).rows);
}

/** The card of the live run that follows the given one, going round. */
export async function nextLiveCard(db: Queryable, after: number): Promise<Card | undefined> {
  const { rows } = await db.query(`${CARDS} AND live ORDER BY run_id <= $1, run_id LIMIT 1`, [after]);
  return z.array(cardSchema).parse(rows)[0];
}
