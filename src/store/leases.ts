import { z } from "zod";
import { SECOND } from "../runtime/clock.ts";
import { UpkeelError } from "../runtime/errors.ts";
import type { Queryable } from "./database.ts";
import { WORKED_ON } from "./run-state.ts";
import { parseRuns, RUN_COLUMNS, type Run } from "./runs.ts";

const LEASE_MS = 15 * SECOND;
const UNTIL = `clock_timestamp() + interval '${LEASE_MS} milliseconds'`;

export interface Lease {
  runId: number;
  epoch: number;
}

export const leaseLost = ({ runId }: Lease): UpkeelError =>
  new UpkeelError("lease-lost", `This process no longer holds the lease on run ${runId}.`);

const claimable = z.object({ cluster: z.string(), lapsed: z.boolean() }).optional();

/** Undefined when the run needs no worker or has one. `lapsed`: the last owner never gave the lease back. */
export async function claimLease(tx: Queryable, runId: number): Promise<(Lease & { lapsed: boolean }) | undefined> {
  const free = await tx.query(
    `SELECT cluster, lease_epoch IS NOT NULL AS lapsed FROM runs
     WHERE id = $1 AND state = ANY ($2) AND (lease_until IS NULL OR lease_until < clock_timestamp())
     FOR UPDATE SKIP LOCKED`,
    [runId, WORKED_ON],
  );
  const found = claimable.parse(free.rows[0]);
  if (!found) return undefined;
  // Nodes remember the highest epoch they have seen. Starting from the clock lets a new database outbid an old one.
  const claimed = await tx.query(
    `WITH next AS (
       UPDATE clusters SET epoch = greatest(epoch + 1, ceil(extract(epoch FROM clock_timestamp()) * 1000)::bigint)
       WHERE name = $2 RETURNING epoch)
     UPDATE runs SET lease_epoch = next.epoch, lease_until = ${UNTIL} FROM next WHERE id = $1 RETURNING next.epoch`,
    [runId, found.cluster],
  );
  const { epoch } = z.object({ epoch: z.coerce.number() }).parse(claimed.rows[0]);
  return { runId, epoch, lapsed: found.lapsed };
}

/**
 * Throws `lease-lost` unless the lease is still this epoch's. In a transaction it also holds the run's row, so that
 * nobody can take over between this check and the writes that follow it.
 */
export async function renewLease(db: Queryable, lease: Lease): Promise<Run> {
  const [run] = parseRuns(
    await db.query(
      `UPDATE runs SET lease_until = ${UNTIL} WHERE id = $1 AND lease_epoch = $2 RETURNING ${RUN_COLUMNS}`,
      [lease.runId, lease.epoch],
    ),
  );
  if (!run) throw leaseLost(lease);
  return run;
}

export async function giveBackLease(db: Queryable, { runId, epoch }: Lease): Promise<void> {
  await db.query("UPDATE runs SET lease_epoch = NULL, lease_until = NULL WHERE id = $1 AND lease_epoch = $2", [
    runId,
    epoch,
  ]);
}
