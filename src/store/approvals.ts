import { z } from "zod";
import type { Queryable } from "./database.ts";
import { personSchema } from "./events.ts";
import { safeJson, safeText } from "./safe.ts";

const approvalSchema = z.object({
  round: z.number(),
  person: personSchema,
  serial: z.number(),
  planHash: z.string(),
  /** It completed its round. */
  decisive: z.boolean(),
});

export type Approval = z.infer<typeof approvalSchema>;

export async function addApproval(tx: Queryable, runId: number, at: number, approval: Approval): Promise<void> {
  const { round, person, serial, planHash, decisive } = approval;
  await tx.query(
    `INSERT INTO approvals (run_id, round, approver, person, serial, plan_hash, decisive, at)
     VALUES ($1, $2, $3, $4, $5, $6, $7, $8)`,
    [runId, round, safeText(`${person.via} ${person.id}`), safeJson(person), serial, planHash, decisive, new Date(at)],
  );
}

/** Oldest first. */
export async function approvalsOf(db: Queryable, runId: number): Promise<Approval[]> {
  const { rows } = await db.query(
    `SELECT round, person, serial, plan_hash AS "planHash", decisive FROM approvals
     WHERE run_id = $1 ORDER BY round, decisive, at`,
    [runId],
  );
  return z.array(approvalSchema).parse(rows);
}
