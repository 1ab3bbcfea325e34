import { z } from "zod";
import { findingSchema } from "../checks/finding.ts";
import type { Inspection } from "../inspect/cluster.ts";
import { type Plan, planSchema } from "../planning/plan.ts";
import { UpkeelError } from "../runtime/errors.ts";
import { redactDeep } from "../runtime/redact.ts";
import type { Leg } from "./course.ts";
import type { Queryable } from "./database.ts";
import { safeJson } from "./safe.ts";

/**
 * The stored plan is the one that is carried out, so it is stored as it is or not at all. Names are left out of the
 * search for secrets, since `auth` or `master.productioncluster` look like one or like what leads to one.
 */
function exactJson(plan: Plan): string {
  const names = new Set([plan.cluster.name, ...plan.controlPlanes, ...plan.workers]);
  const searched = JSON.stringify({ ...plan, losses: [], accepts: [] });
  // With an ending, a name no longer has the shape of a secret or of its label.
  const inString = (text: string) => text.replace(/\\.|[\w.-]+/g, (word) => (names.has(word) ? `${word}-name` : word));
  const nameless = searched.replace(/"(?:[^"\\]|\\.)*"/g, inString);
  const data: unknown = JSON.parse(nameless);
  const [before, after] = [JSON.stringify(data), JSON.stringify(redactDeep(data))];
  if (before === after) return JSON.stringify(plan);
  const at = after.split("").findIndex((character, index) => character !== before[index]);
  throw new UpkeelError(
    "secret-in-plan",
    `The plan for ${plan.cluster.name} was not stored, because it seems to hold a secret: …${after.slice(Math.max(0, at - 80), at + 10)}`,
    { fix: "Take the credential out of that setting, in upkeel.yaml or on the cluster, and ask again." },
  );
}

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
    [runId, serial, exactJson(plan), safeJson(findings)],
  );
  return { purpose: plan.purpose, serial, ...z.object({ revision: z.number() }).parse(rows[0]) };
}

export async function addTicketPlan(tx: Queryable, ticketId: number, cluster: string, { plan, findings }: Inspection) {
  await tx.query("INSERT INTO ticket_plans (ticket_id, cluster, plan, findings) VALUES ($1, $2, $3, $4)", [
    ticketId,
    cluster,
    exactJson(plan),
    safeJson(findings),
  ]);
}

const planRow = z.object({ plan: planSchema, findings: z.array(findingSchema) });

function inspectionIn(row: unknown, owner: string): Inspection {
  const parsed = planRow.safeParse(row);
  if (parsed.success) return parsed.data;
  throw new UpkeelError("unreadable-plan", `${owner} has a plan in a format that this upkeel cannot read.`, {
    fix: "Use the version of upkeel that made it, or a later one.",
  });
}

export async function readPlan(db: Queryable, runId: number, { serial, revision }: Leg): Promise<Inspection> {
  const { rows } = await db.query(
    "SELECT plan, findings FROM plans WHERE run_id = $1 AND serial = $2 AND revision = $3",
    [runId, serial, revision],
  );
  return inspectionIn(rows[0], `Run ${runId}`);
}

export async function readTicketPlan(db: Queryable, ticketId: number, cluster: string): Promise<Inspection> {
  const { rows } = await db.query("SELECT plan, findings FROM ticket_plans WHERE ticket_id = $1 AND cluster = $2", [
    ticketId,
    cluster,
  ]);
  return inspectionIn(rows[0], `Request ${ticketId}`);
}
