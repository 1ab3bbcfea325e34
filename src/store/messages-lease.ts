import { randomUUID } from "node:crypto";
import { UpkeelError } from "../runtime/errors.ts";
import type { Queryable } from "./database.ts";
import type { MessageRow } from "./messages.ts";

/** The right to send to Slack. Each write renews it, and throws `sender-replaced` once another replica has it. */
export interface SenderLease {
  /** Takes the lease if it is free or has run out, on the database's clock. */
  take(): Promise<boolean>;
  renew(): Promise<void>;
  release(): Promise<void>;
  save(runId: number, row: MessageRow): Promise<void>;
  /** Forgets one message, or all of a run's, so that they are posted afresh. */
  forget(runId: number, key?: string): Promise<void>;
}

const EXTEND = "UPDATE slack_sender SET holder = $1, lease_until = now() + $2 * interval '1 millisecond'";
const HELD = `held AS (${EXTEND} WHERE holder = $1 RETURNING 1)`;

export function senderLease(db: Queryable, lastsMs: number): SenderLease {
  const holder = randomUUID();

  async function fenced(sql: string, values: readonly unknown[] = []): Promise<void> {
    const { rowCount } = await db.query(sql, [holder, lastsMs, ...values]);
    if (rowCount === 0) throw new UpkeelError("sender-replaced", "Another replica now sends the Slack messages.");
  }

  return {
    take: async () =>
      (await db.query(`${EXTEND} WHERE holder = $1 OR lease_until <= now()`, [holder, lastsMs])).rowCount > 0,
    renew: () => fenced(`${EXTEND} WHERE holder = $1`),
    async release() {
      await db.query("UPDATE slack_sender SET holder = NULL, lease_until = '-infinity' WHERE holder = $1", [holder]);
    },
    save: (runId, { key, ts, shown, gist }) =>
      fenced(
        `WITH ${HELD} INSERT INTO slack_messages (run_id, key, ts, shown, gist) SELECT $3, $4, $5, $6, $7 FROM held
         ON CONFLICT (run_id, key) DO UPDATE SET ts = excluded.ts, shown = excluded.shown, gist = excluded.gist`,
        [runId, key, ts, shown, gist],
      ),
    forget: (runId, key) =>
      fenced(
        `WITH ${HELD}, gone AS (DELETE FROM slack_messages USING held WHERE run_id = $3 AND key = coalesce($4, key))
         SELECT 1 FROM held`,
        [runId, key],
      ),
  };
}
