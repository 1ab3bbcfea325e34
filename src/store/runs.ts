import pg from "pg";
import { z } from "zod";
import { UpkeelError } from "../runtime/errors.ts";
import { courseJson, courseSchema } from "./course.ts";
import type { Queryable } from "./database.ts";
import { personSchema } from "./events.ts";
import { runStateSchema } from "./run-state.ts";
import { safeJson, safeText } from "./safe.ts";
import { exceptionSchema, exceptionsSql } from "./tickets.ts";

export const RUN_COLUMNS = `id, key, cluster, channel, from_version AS "from", to_version AS "to", requester, reason,
  requested_at AS "requestedAt", finished_at AS "finishedAt", state, course, turn, revision,
  changed_cluster AS "changedCluster", superseded, ${exceptionsSql("runs.cluster")} AS exceptions`;

const runSchema = z.object({
  id: z.number(),
  key: z.string(),
  cluster: z.string(),
  channel: z.string(),
  from: z.string(),
  to: z.string(),
  requester: personSchema,
  reason: z.string(),
  requestedAt: z.date().transform(Number),
  finishedAt: z
    .date()
    .nullable()
    .transform((date) => date?.getTime()),
  state: runStateSchema,
  course: courseSchema,
  turn: z.number(),
  revision: z.number(),
  changedCluster: z.boolean(),
  superseded: z.boolean(),
  /** Its cluster's one-off windows and freezes when it was read. */
  exceptions: z.array(exceptionSchema),
});

export type Run = z.infer<typeof runSchema>;
export type NewRun = Omit<
  Run,
  "id" | "finishedAt" | "turn" | "revision" | "changedCluster" | "superseded" | "exceptions"
>;

export const parseRuns = ({ rows }: { rows: unknown[] }): Run[] => z.array(runSchema).parse(rows);

const select = async (db: Queryable, rest: string, values: unknown[] = []): Promise<Run[]> =>
  parseRuns(await db.query(`SELECT ${RUN_COLUMNS} FROM runs ${rest}`, values));

/** Undefined when another run holds the cluster. */
export async function insertRun(tx: Queryable, run: NewRun): Promise<Run | undefined> {
  await tx.query("INSERT INTO clusters (name) VALUES ($1) ON CONFLICT DO NOTHING", [run.cluster]);
  const inserted = await tx.query(
    `INSERT INTO runs (key, cluster, channel, from_version, to_version, requester, reason, requested_at, state, course)
     VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)
     ON CONFLICT (cluster) WHERE live DO NOTHING RETURNING ${RUN_COLUMNS}`,
    [
      run.key,
      run.cluster,
      run.channel,
      safeText(run.from),
      safeText(run.to),
      safeJson(run.requester),
      safeText(run.reason),
      new Date(run.requestedAt),
      run.state,
      courseJson(run.course),
    ],
  );
  return parseRuns(inserted)[0];
}

/** Writes what may change in a run, provided that it is still at the revision that was read. */
export async function updateRun(tx: Queryable, run: Run): Promise<Run> {
  const finishedAt = run.finishedAt === undefined ? null : new Date(run.finishedAt);
  const result = await tx
    .query(
      `UPDATE runs SET state = $3, course = $4, turn = $5, finished_at = $6, revision = revision + 1
       WHERE id = $1 AND revision = $2 RETURNING ${RUN_COLUMNS}`,
      [run.id, run.revision, run.state, courseJson(run.course), run.turn, finishedAt],
    )
    .catch((error) => {
      if (!(error instanceof pg.DatabaseError) || error.constraint !== "runs_one_live_per_cluster") throw error;
      throw new UpkeelError("cluster-held", `Another run has just taken ${run.cluster}.`);
    });
  const [updated] = parseRuns(result);
  if (!updated) throw new UpkeelError("stale", `Run ${run.id} changed meanwhile, so nothing was done.`);
  return updated;
}

/** Makes this the last run that changed its cluster. */
export async function markChanged(tx: Queryable, run: Pick<Run, "id" | "cluster">): Promise<void> {
  await tx.query(
    `UPDATE runs SET superseded = true, turn = turn + 1, revision = revision + 1
     WHERE cluster = $2 AND id <> $1 AND changed_cluster AND NOT superseded`,
    [run.id, run.cluster],
  );
  await tx.query("UPDATE runs SET changed_cluster = true WHERE id = $1", [run.id]);
}

/** Has the runs that hold these clusters shown again, and returns their ids. */
export async function touchHolders(tx: Queryable, clusters: readonly string[]): Promise<number[]> {
  const { rows } = await tx.query(
    "UPDATE runs SET revision = revision + 1 WHERE cluster = ANY ($1) AND live RETURNING id",
    [clusters],
  );
  return rows.map((row) => runSchema.pick({ id: true }).parse(row).id);
}

function existing([run]: Run[], id: number): Run {
  if (!run) throw new UpkeelError("unknown-run", `There is no run ${id}.`);
  return run;
}

export const readRun = async (db: Queryable, id: number): Promise<Run> =>
  existing(await select(db, "WHERE id = $1::bigint", [id]), id);

/** Holds the run's row until the transaction ends. */
export const lockRun = async (tx: Queryable, id: number): Promise<Run> =>
  existing(await select(tx, "WHERE id = $1::bigint FOR UPDATE", [id]), id);

export const holderOf = async (db: Queryable, cluster: string): Promise<Run | undefined> =>
  (await select(db, "WHERE cluster = $1 AND live", [safeText(cluster)]))[0];

export const lastChangeOf = async (db: Queryable, cluster: string): Promise<Run | undefined> =>
  (await select(db, "WHERE cluster = $1 AND changed_cluster ORDER BY id DESC LIMIT 1", [cluster]))[0];

/** Oldest first. */
export const changesOf = (db: Queryable, cluster: string): Promise<Run[]> =>
  select(db, "WHERE cluster = $1 AND changed_cluster ORDER BY id", [cluster]);

/** These runs, and whether each has ever failed. */
export async function runsWithFailures(
  db: Queryable,
  ids: readonly number[],
): Promise<{ run: Run; failed: boolean }[]> {
  const { rows } = await db.query(
    `SELECT ${RUN_COLUMNS}, EXISTS (SELECT 1 FROM events WHERE run_id = runs.id AND kind = 'failed') AS failed
     FROM runs WHERE id = ANY ($1) ORDER BY id`,
    [ids],
  );
  return z
    .array(runSchema.extend({ failed: z.boolean() }))
    .parse(rows)
    .map(({ failed, ...run }) => ({ run, failed }));
}

export const liveRuns = (db: Queryable): Promise<Run[]> => select(db, "WHERE live");

export const runsOf = (db: Queryable, cluster: string, limit: number): Promise<Run[]> =>
  select(db, "WHERE cluster = $1 ORDER BY id DESC LIMIT $2", [cluster, limit]);

/** For each of these clusters, the run that holds it or else its newest. */
export const foremostRuns = (db: Queryable, clusters: readonly string[]): Promise<Run[]> =>
  select(
    db,
    `WHERE id = ANY (ARRAY(
       SELECT coalesce((SELECT id FROM runs WHERE cluster = name AND live), (SELECT max(id) FROM runs WHERE cluster = name))
       FROM unnest($1::text[]) AS name))`,
    [clusters],
  );

/** Runs that time or a worker can move on, and that nobody has a lease on. */
export const unattendedRuns = (db: Queryable): Promise<Run[]> =>
  select(
    db,
    "WHERE live AND state NOT IN ('paused', 'failed') AND (lease_until IS NULL OR lease_until < clock_timestamp())",
  );

/** As a transaction's first statement, makes all its reads those of one instant. */
export const beginSnapshot = (tx: Queryable) => tx.query("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY");
