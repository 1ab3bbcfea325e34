import { z } from "zod";
import type { Queryable } from "./database.ts";
import { safeJson } from "./safe.ts";

const pageSchema = z.object({
  id: z.string(),
  subjectId: z.number(),
  cluster: z.string(),
  body: z.json(),
  attempts: z.number(),
});

export type Page = z.infer<typeof pageSchema>;

export async function addPage(
  tx: Queryable,
  { subjectId, cluster }: Pick<Page, "subjectId" | "cluster">,
  at: number,
  body: object,
) {
  await tx.query("INSERT INTO pages (subject_id, cluster, body, due_at) VALUES ($1, $2, $3, $4)", [
    subjectId,
    cluster,
    safeJson(body),
    new Date(at),
  ]);
}

/**
 * Takes the page that is longest due, and puts its next attempt off before this one is made. So no other replica takes
 * it meanwhile, and a crash needs no tidying. The wait doubles with each attempt, from `firstMs` up to `mostMs`.
 */
export async function claimPage(
  db: Queryable,
  now: number,
  { firstMs, mostMs }: { firstMs: number; mostMs: number },
  onlySubject?: number,
): Promise<Page | undefined> {
  const { rows } = await db.query(
    `UPDATE pages SET attempts = attempts + 1,
       due_at = $1::timestamptz + least($2 * 2 ^ least(attempts, 20), $3) * interval '1 millisecond'
     WHERE id = (SELECT id FROM pages WHERE due_at <= $1 AND subject_id = coalesce($4, subject_id)
       ORDER BY due_at, id LIMIT 1 FOR UPDATE SKIP LOCKED)
     RETURNING id::text, subject_id AS "subjectId", cluster, body, attempts`,
    [new Date(now), firstMs, mostMs, onlySubject],
  );
  return pageSchema.optional().parse(rows[0]);
}

export async function removePage(db: Queryable, { id }: Page): Promise<void> {
  await db.query("DELETE FROM pages WHERE id = $1", [id]);
}
