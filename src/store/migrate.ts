import { readdir } from "node:fs/promises";
import { fileURLToPath } from "node:url";
import type { ClientBase } from "pg";
import { z } from "zod";
import { isTransient, messageOf, UpkeelError } from "../runtime/errors.ts";
import type { Log } from "../runtime/log.ts";
import type { Queryable } from "./database.ts";

const DIRECTORY = fileURLToPath(new URL("../../migrations", import.meta.url));
const TABLE = "upkeel_migrations";

interface Migratable extends Queryable {
  transaction(work: (tx: Queryable, client: ClientBase) => Promise<void>): Promise<void>;
}

async function appliedNames(database: Queryable): Promise<string[]> {
  const table = await database.query("SELECT 1 WHERE to_regclass($1) IS NOT NULL", [`public.${TABLE}`]);
  if (table.rowCount === 0) return [];
  const { rows } = await database.query(`SELECT name FROM public.${TABLE} ORDER BY id`);
  return rows.map((row) => z.object({ name: z.string() }).parse(row).name);
}

/** Applies the pending files of migrations/, all or none. */
export async function migrate(database: Migratable, log: Log): Promise<void> {
  const known = (await readdir(DIRECTORY)).flatMap((file) => /^([^.].*)\.sql$/.exec(file)?.[1] ?? []);
  const applied = await appliedNames(database);
  const unknown = applied.find((name) => !known.includes(name));
  if (unknown) {
    throw new UpkeelError("database-newer", `A newer upkeel has migrated this database (it applied ${unknown}).`, {
      fix: "Run that version of upkeel or a later one, or restore the database from before it ran.",
    });
  }
  if (applied.length === known.length) return;

  const { runner } = await import("node-pg-migrate");
  await database.transaction(async (tx, dbClient) => {
    // The migrator's own lock is a session's, and all clients of the embedded database share one session.
    // A transaction excludes them there, and this lock excludes other replicas on a server.
    await tx.query("SELECT pg_advisory_xact_lock(hashtext($1))", [TABLE]);
    try {
      const done = await runner({
        dbClient,
        dir: DIRECTORY,
        ignorePattern: String.raw`(?![^.].*\.sql$).*`,
        migrationsTable: TABLE,
        direction: "up",
        singleTransaction: true,
        noLock: true,
        log: (message) => log.debug(message),
      });
      for (const { name } of done) log.info({ migration: name }, "migrated the database");
    } catch (error) {
      // The migrator bypasses `tx`, so only another statement shows whether the connection was lost.
      await tx.query("SELECT 1").catch((lost) => {
        if (isTransient(lost)) throw lost;
      });
      const [reason] = messageOf(error).split("\n");
      throw new UpkeelError("migration-failed", `Could not create or update upkeel's tables: ${reason}.`, {
        fix: "Nothing was changed. upkeel needs a database of its own, in which its user may create tables.",
      });
    }
  });
}
