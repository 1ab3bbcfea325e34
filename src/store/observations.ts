import { z } from "zod";
import type { Queryable } from "./database.ts";
import { safeJson, safeText } from "./safe.ts";

const seenSchema = z.object({
  at: z.number(),
  version: z.string(),
  distribution: z.string(),
  newestPatch: z.string().optional(),
  nodes: z.number(),
  notReady: z.number(),
  /** Since when every look has found every node at `version`. */
  wholeSince: z.number().optional(),
  /** The last look that did not. */
  notWholeAt: z.number().optional(),
});

export type Seen = z.infer<typeof seenSchema>;

const observationSchema = z.object({
  cluster: z.string(),
  problem: z.string().nullable(),
  seen: seenSchema.nullable(),
});

export type Observation = z.infer<typeof observationSchema>;

export async function observationsOf(db: Queryable, clusters: readonly string[]): Promise<Map<string, Observation>> {
  const { rows } = await db.query("SELECT cluster, problem, seen FROM observations WHERE cluster = ANY ($1)", [
    clusters,
  ]);
  return new Map(rows.map((row) => observationSchema.parse(row)).map((row) => [row.cluster, row]));
}

/**
 * Takes the turn to look at one of these clusters: one whose run has ended since it was last tried, or else the one
 * tried longest ago, if that was before `staleBefore`. Two replicas that pick the same one do not both get it.
 */
export async function claimObservation(
  db: Queryable,
  clusters: readonly string[],
  now: number,
  staleBefore: number,
): Promise<string | undefined> {
  const { rows } = await db.query(
    `INSERT INTO observations AS kept (cluster, tried_at)
     SELECT name, $2 FROM unnest($1::text[]) WITH ORDINALITY AS listed (name, place)
       LEFT JOIN observations ON cluster = name,
       LATERAL (SELECT EXISTS (
         SELECT 1 FROM runs WHERE runs.cluster = name AND changed_cluster AND finished_at > tried_at) AS changed) AS since
     WHERE tried_at IS NULL OR tried_at < $3 OR changed
     ORDER BY changed DESC, tried_at NULLS FIRST, place LIMIT 1
     ON CONFLICT (cluster) DO UPDATE SET tried_at = excluded.tried_at
       WHERE kept.tried_at IS NOT DISTINCT FROM (SELECT tried_at FROM observations WHERE cluster = excluded.cluster)
     RETURNING cluster`,
    [clusters, new Date(now), new Date(staleBefore)],
  );
  return z.object({ cluster: z.string() }).optional().parse(rows[0])?.cluster;
}

export async function saveSeen(db: Queryable, cluster: string, seen: Seen): Promise<void> {
  await db.query(
    `INSERT INTO observations (cluster, tried_at, seen) VALUES ($1, $2, $3)
     ON CONFLICT (cluster) DO UPDATE SET tried_at = excluded.tried_at, seen = excluded.seen, problem = NULL`,
    [cluster, new Date(seen.at), safeJson(seen)],
  );
}

/** What was seen before is kept. */
export async function saveProblem(db: Queryable, cluster: string, problem: string): Promise<void> {
  await db.query("UPDATE observations SET problem = $2 WHERE cluster = $1", [cluster, safeText(problem)]);
}
