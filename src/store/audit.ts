import { z } from "zod";
import type { Queryable } from "./database.ts";
import { eventSchema } from "./events.ts";
import { runStateSchema } from "./run-state.ts";
import { safeText } from "./safe.ts";

const text = z.string().nullable();

const entrySchema = eventSchema.omit({ serial: true }).extend({
  subjectId: z.number(),
  clusters: z.array(z.string()),
  reason: text,
  overrode: text,
  planHash: text,
  configHash: text,
  subject: z.union([
    z.object({ kind: z.literal("run"), from: z.string(), to: z.string() }),
    z.object({ kind: z.enum(["window", "freeze"]), start: z.number(), end: z.number() }),
    z.object({ kind: z.literal("group"), group: z.string() }),
  ]),
});

export type AuditEntry = z.infer<typeof entrySchema>;

interface Filter {
  cluster?: string;
  since?: number;
  until?: number;
  runId?: number;
  /** With `runId`: the ticket whose request and approvals are the run's own. */
  approvedIn?: number;
}

/** The events of runs and tickets, in the order they were written. */
export async function auditEntries(db: Queryable, filter: Filter): Promise<AuditEntry[]> {
  const { cluster, since, until, runId, approvedIn } = filter;
  const { rows } = await db.query(
    `SELECT e.id, e.at, e.kind, e.person AS by, e.text, e.reason, e.overrode, e.plan_hash AS "planHash",
       e.config_hash AS "configHash", coalesce(r.id, t.id) AS "subjectId", named.clusters,
       coalesce(t.details - 'members',
         jsonb_build_object('kind', 'run', 'from', r.from_version, 'to', r.to_version)) AS subject
     FROM events e LEFT JOIN runs r ON r.id = e.run_id LEFT JOIN tickets t ON t.id = e.ticket_id,
       LATERAL (SELECT coalesce(t.clusters, ARRAY[r.cluster]) AS clusters) AS named
     WHERE ($1::text IS NULL OR $1 = ANY (named.clusters)) AND ($2::timestamptz IS NULL OR e.at >= $2)
       AND ($3::timestamptz IS NULL OR e.at < $3)
       AND ($4::integer IS NULL OR e.run_id = $4 OR (e.ticket_id = $5 AND e.kind IN ('requested', 'approved')))
     ORDER BY e.id`,
    [
      cluster && safeText(cluster),
      ...[since, until].map((ms) => (ms === undefined ? null : new Date(ms))),
      runId,
      approvedIn,
    ],
  );
  return z.array(entrySchema).parse(rows);
}

const countsSchema = z.object({
  runs: z.record(runStateSchema, z.number().default(0)),
  failures: z.coerce.number(),
  ticketsWaiting: z.coerce.number(),
  pagesUndelivered: z.coerce.number(),
  slackBacklog: z.coerce.number(),
});

export async function storedCounts(db: Queryable): Promise<z.infer<typeof countsSchema>> {
  const { rows } = await db.query(
    `SELECT
       (SELECT coalesce(jsonb_object_agg(state, count), '{}')
         FROM (SELECT state, count(*) FROM runs GROUP BY state) AS states) AS runs,
       (SELECT count(*) FROM events WHERE kind = 'failed') AS failures,
       (SELECT count(*) FROM tickets WHERE state = 'needs-approval') AS "ticketsWaiting",
       (SELECT count(*) FROM pages) AS "pagesUndelivered",
       (SELECT count(*) FROM slack_backlog) AS "slackBacklog"`,
  );
  return countsSchema.parse(rows[0]);
}
