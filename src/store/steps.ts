import { z } from "zod";
import type { Step } from "../planning/plan.ts";
import { type Progress, type StepRecord, stepRecordSchema } from "../planning/progress.ts";
import type { Queryable } from "./database.ts";
import { safeJson } from "./safe.ts";

const RUNS_AVERAGED = 5;

/** The caller has renewed its lease in this transaction. */
export async function saveStep(
  tx: Queryable,
  { runId, serial }: { runId: number; serial: number },
  step: Pick<Step, "id" | "kind">,
  record: StepRecord,
): Promise<void> {
  const took = record.state === "done" && record.finishedAt !== undefined ? record.finishedAt - record.startedAt : null;
  await tx.query(
    `WITH changed AS (UPDATE runs SET revision = revision + 1 WHERE id = $1)
     INSERT INTO steps (run_id, serial, step_id, kind, record, took_ms) VALUES ($1, $2, $3, $4, $5, $6)
     ON CONFLICT (run_id, serial, step_id) DO UPDATE SET record = excluded.record, took_ms = excluded.took_ms`,
    [runId, serial, step.id, step.kind, safeJson(record), took],
  );
}

export async function progressOf(db: Queryable, runId: number, serial: number): Promise<Progress> {
  const { rows } = await db.query("SELECT step_id AS id, record FROM steps WHERE run_id = $1 AND serial = $2", [
    runId,
    serial,
  ]);
  const steps = z.array(z.object({ id: z.string(), record: stepRecordSchema })).parse(rows);
  return new Map(steps.map(({ id, record }) => [id, record]));
}

/** The mean time of each kind of step in the cluster's last few runs that changed it. */
export async function pastDurations(db: Queryable, cluster: string, exceptRun = 0): Promise<Map<string, number>> {
  const { rows } = await db.query(
    `SELECT kind, avg(took_ms) AS ms FROM steps
     WHERE took_ms IS NOT NULL AND run_id = ANY (ARRAY(
       SELECT id FROM runs WHERE cluster = $1 AND changed_cluster AND id <> $2 ORDER BY id DESC LIMIT ${RUNS_AVERAGED}))
     GROUP BY kind`,
    [cluster, exceptRun],
  );
  const means = z.array(z.object({ kind: z.string(), ms: z.number() })).parse(rows);
  return new Map(means.map(({ kind, ms }) => [kind, ms]));
}
