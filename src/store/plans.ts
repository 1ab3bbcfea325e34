import { z } from "zod";
import { findingSchema } from "../checks/finding.ts";
import type { Inspection } from "../inspect/cluster.ts";
import { planSchema } from "../planning/plan.ts";
import { UpkeelError } from "../runtime/errors.ts";
import type { Leg } from "./course.ts";
import type { Queryable } from "./database.ts";
import { safeJson } from "./safe.ts";

/** Stores a plan as the next revision of its serial. The caller holds the run's row. */
export async function addPlan(
  tx: Queryable,
  runId: number,
  serial: number,
  { plan, findings }: Inspection,
): Promise<Leg> {
  const { rows } = await tx.query(
    `INSERT INTO plans (run_id, serial, revision, plan, findings)
     SELECT $1, $2, coalesce(max(revision), 0) + 1, $3::json, $4::jsonb FROM plans WHERE run_id = $1 AND serial = $2
     RETURNING revision`,
    [runId, serial, safeJson(plan), safeJson(findings)],
  );
  return { purpose: plan.purpose, serial, ...z.object({ revision: z.number() }).parse(rows[0]) };
}

const planRow = z.object({ plan: planSchema, findings: z.array(findingSchema) });

export async function readPlan(db: Queryable, runId: number, { serial, revision }: Leg): Promise<Inspection> {
  const { rows } = await db.query(
    "SELECT plan, findings FROM plans WHERE run_id = $1 AND serial = $2 AND revision = $3",
    [runId, serial, revision],
  );
  const parsed = planRow.safeParse(rows[0]);
  if (parsed.success) return parsed.data;
  throw new UpkeelError("unreadable-plan", `Run ${runId} has a plan in a format that this upkeel cannot read.`, {
    fix: "Use the version of upkeel that made it, or a later one.",
  });
}
