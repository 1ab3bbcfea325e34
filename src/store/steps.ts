import { z } from "zod";
import type { Step } from "../planning/plan.ts";
import { type Progress, type StepRecord, stepRecordSchema } from "../planning/progress.ts";
import { UpkeelError } from "../runtime/errors.ts";
import type { Queryable } from "./database.ts";
import { safeJson, safeText } from "./safe.ts";

const RUNS_AVERAGED = 5;
export const MOST_NOTE_CHARACTERS = 4000;
export const MOST_OUTPUT_MIB = 8;

/** A note is for people, and is cut once its secrets are out. Later steps act on an output, so it is whole or refused. */
function recordJson(stepId: string, record: StepRecord): string {
  const bytes = Buffer.byteLength(JSON.stringify(record.output ?? null));
  if (bytes > MOST_OUTPUT_MIB * 2 ** 20) {
    throw new UpkeelError(
      "output-too-large",
      `The step ${stepId} left ${bytes} bytes to store, and the limit is ${MOST_OUTPUT_MIB} MiB.`,
      {
        fix: "Roll back or abandon the run, and report this with the size of the cluster.",
      },
    );
  }
  const note = record.note && safeText(record.note);
  const isLong = note && note.length > MOST_NOTE_CHARACTERS;
  return safeJson({ ...record, note: isLong ? `${note.slice(0, MOST_NOTE_CHARACTERS - 1)}…` : note });
}

export interface Entry extends Pick<Step, "id" | "kind"> {
  record: StepRecord;
}

const tookMs = ({ state, startedAt, finishedAt }: StepRecord): number | null =>
  state === "done" && finishedAt !== undefined ? finishedAt - startedAt : null;

/** At most one entry for each step. The caller has renewed its lease in this transaction. */
export async function saveSteps(
  tx: Queryable,
  { runId, serial }: { runId: number; serial: number },
  entries: readonly Entry[],
): Promise<void> {
  await tx.query(
    `WITH changed AS (UPDATE runs SET revision = revision + 1 WHERE id = $1)
     INSERT INTO steps (run_id, serial, step_id, kind, record, took_ms)
     SELECT $1, $2, * FROM unnest($3::text[], $4::text[], $5::json[], $6::float8[])
     ON CONFLICT (run_id, serial, step_id) DO UPDATE SET record = excluded.record, took_ms = excluded.took_ms`,
    [
      runId,
      serial,
      entries.map(({ id }) => id),
      entries.map(({ kind }) => kind),
      entries.map(({ id, record }) => recordJson(id, record)),
      entries.map(({ record }) => tookMs(record)),
    ],
  );
}

export const saveStep = (
  tx: Queryable,
  leg: { runId: number; serial: number },
  { id, kind }: Pick<Step, "id" | "kind">,
  record: StepRecord,
): Promise<void> => saveSteps(tx, leg, [{ id, kind, record }]);

export async function progressOf(db: Queryable, runId: number, serial: number): Promise<Progress> {
  const { rows } = await db.query("SELECT step_id AS id, record FROM steps WHERE run_id = $1 AND serial = $2", [
    runId,
    serial,
  ]);
  const steps = z.array(z.object({ id: z.string(), record: stepRecordSchema })).parse(rows);
  return new Map(steps.map(({ id, record }) => [id, record]));
}

/** The mean time of each kind of step in the cluster's last few runs that changed it, the one under way too. */
export async function pastDurations(db: Queryable, cluster: string): Promise<Map<string, number>> {
  const { rows } = await db.query(
    `SELECT kind, avg(took_ms) AS ms FROM steps
     WHERE took_ms IS NOT NULL AND run_id = ANY (ARRAY(
       SELECT id FROM runs WHERE cluster = $1 AND changed_cluster ORDER BY id DESC LIMIT ${RUNS_AVERAGED}))
     GROUP BY kind`,
    [cluster],
  );
  const means = z.array(z.object({ kind: z.string(), ms: z.number() })).parse(rows);
  return new Map(means.map(({ kind, ms }) => [kind, ms]));
}
