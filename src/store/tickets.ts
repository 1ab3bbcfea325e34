import { z } from "zod";
import { UpkeelError } from "../runtime/errors.ts";
import type { Queryable } from "./database.ts";
import { personSchema } from "./events.ts";
import { runStateSchema } from "./run-state.ts";
import { safeJson, safeText } from "./safe.ts";

const span = { start: z.number(), end: z.number() };

const freezeSchema = z.object({ id: z.string(), ...span, reason: z.string(), by: personSchema.optional() });
const windowDetails = z.object({ kind: z.literal("window"), ...span, beats: z.array(freezeSchema) });
const freezeDetails = z.object({ kind: z.literal("freeze"), ...span });

const memberSchema = z.object({
  cluster: z.string(),
  ring: z.number(),
  /** Absent for a cluster that needs no upgrade. */
  plan: z.object({ to: z.string(), hash: z.string() }).optional(),
  runId: z.number().optional(),
  /** Its run's, when the group last moved. */
  state: runStateSchema.optional(),
  note: z.string().optional(),
});

export type Member = z.infer<typeof memberSchema>;

const groupDetails = z.object({ kind: z.literal("group"), group: z.string(), members: z.array(memberSchema) });

const ticketSchema = z.object({
  id: z.number(),
  key: z.string(),
  clusters: z.array(z.string()),
  channel: z.string(),
  requester: personSchema,
  reason: z.string(),
  requestedAt: z.date().transform(Number),
  state: z.enum(["needs-approval", "active", "over", "halted", "rejected", "expired", "cancelled"]),
  details: z.discriminatedUnion("kind", [windowDetails, freezeDetails, groupDetails]),
  approvedBy: z.array(personSchema),
  nudged: z.boolean(),
  revision: z.number(),
});

export type Ticket = z.infer<typeof ticketSchema>;
export type NewTicket = Omit<Ticket, "id" | "approvedBy" | "nudged" | "revision">;

/** An approved one-off window or a freeze, as far as it bears on when a cluster may be changed. */
export const exceptionSchema = ticketSchema
  .pick({ id: true, requester: true, reason: true, approvedBy: true })
  .extend({ details: z.discriminatedUnion("kind", [windowDetails, freezeDetails]) });

export type Exception = z.infer<typeof exceptionSchema>;

/** SQL for a JSON list of the exceptions of the cluster that the SQL expression `cluster` names. */
export const exceptionsSql = (cluster: string): string => `(
  SELECT coalesce(jsonb_agg(jsonb_build_object(
    'id', t.id, 'requester', t.requester, 'reason', t.reason, 'approvedBy', t.approved_by, 'details', t.details) ORDER BY t.id), '[]')
  FROM tickets t WHERE t.state = 'active' AND ${cluster} = ANY (t.clusters) AND t.details ->> 'kind' <> 'group')`;

export async function exceptionsByCluster(db: Queryable, names: readonly string[]): Promise<Map<string, Exception[]>> {
  const { rows } = await db.query(`SELECT name, ${exceptionsSql("name")} AS list FROM unnest($1::text[]) AS name`, [
    names,
  ]);
  const found = z.array(z.object({ name: z.string(), list: z.array(exceptionSchema) })).parse(rows);
  return new Map(found.map(({ name, list }) => [name, list]));
}

export const exceptionsOf = async (db: Queryable, cluster: string): Promise<Exception[]> =>
  (await exceptionsByCluster(db, [cluster])).get(cluster) ?? [];

const COLUMNS = `id, key, clusters, channel, requester, reason, requested_at AS "requestedAt", state, details,
  approved_by AS "approvedBy", nudged, revision`;

const select = async (db: Queryable, rest: string, values: unknown[] = []): Promise<Ticket[]> =>
  z.array(ticketSchema).parse((await db.query(`SELECT ${COLUMNS} FROM tickets ${rest}`, values)).rows);

/** Only the words for people are redacted. A group's names of clusters and hashes are acted on. */
function detailsJson(details: Ticket["details"]): string {
  if (details.kind !== "group") return safeJson(details);
  const members = details.members.map((member) => ({ ...member, note: member.note && safeText(member.note) }));
  return JSON.stringify({ ...details, members });
}

export async function insertTicket(tx: Queryable, ticket: NewTicket): Promise<Ticket> {
  const { key, clusters, channel, requester, reason, requestedAt, state, details } = ticket;
  const { rows } = await tx.query(
    `INSERT INTO tickets (key, clusters, channel, requester, reason, requested_at, state, details)
     VALUES ($1, $2, $3, $4, $5, $6, $7, $8) RETURNING ${COLUMNS}`,
    [key, clusters, channel, safeJson(requester), safeText(reason), new Date(requestedAt), state, detailsJson(details)],
  );
  return ticketSchema.parse(rows[0]);
}

/** The caller holds the ticket's row. */
export async function updateTicket(tx: Queryable, { id, state, details, approvedBy, nudged }: Ticket): Promise<Ticket> {
  const { rows } = await tx.query(
    `UPDATE tickets SET state = $2, details = $3, approved_by = $4, nudged = $5, revision = revision + 1
     WHERE id = $1 RETURNING ${COLUMNS}`,
    [id, state, detailsJson(details), safeJson(approvedBy), nudged],
  );
  return ticketSchema.parse(rows[0]);
}

function existing([ticket]: Ticket[], id: number): Ticket {
  if (!ticket) throw new UpkeelError("unknown-ticket", `There is no request ${id}.`);
  return ticket;
}

export const readTicket = async (db: Queryable, id: number): Promise<Ticket> =>
  existing(await select(db, "WHERE id = $1::bigint", [id]), id);

/** Holds the ticket's row until the transaction ends. Take it before the row of any of its runs. */
export const lockTicket = async (tx: Queryable, id: number): Promise<Ticket> =>
  existing(await select(tx, "WHERE id = $1::bigint FOR UPDATE", [id]), id);

/** Oldest first. */
export const openTickets = (db: Queryable): Promise<Ticket[]> =>
  select(db, "WHERE state IN ('needs-approval', 'active') ORDER BY id");

/** Groups that begin no more runs, and one of whose runs has moved on from the state that is stored with them. */
export const stoppedGroupsBehind = (db: Queryable): Promise<Ticket[]> =>
  select(
    db,
    `WHERE state IN ('halted', 'cancelled') AND EXISTS (
       SELECT 1 FROM jsonb_array_elements(details -> 'members') AS member
       JOIN runs ON runs.id = (member ->> 'runId')::integer WHERE runs.state <> member ->> 'state')`,
  );
