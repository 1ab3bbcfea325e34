import { readFileSync } from "node:fs";
import pg from "pg";
import { expect, it } from "vitest";
import { createLog } from "../../src/runtime/log.ts";
import { openSource } from "../../src/store/database.ts";
import { cardsOf } from "../../src/store/messages.ts";
import stored from "../store/rows-0002.json" with { type: "json" };
import { emptySource } from "../store/test-database.ts";
import { SATURDAY, SUNDAY, windows, world } from "./world.ts";

/** rows-0002.json is what upkeel wrote while it had two migrations: a run that succeeded, and one that waits. */
async function migratedFromOld() {
  const source = await emptySource();
  const client = new pg.Client(source.config);
  await client.connect();
  await client.query("CREATE TABLE upkeel_migrations (id serial PRIMARY KEY, name text, run_on timestamp)");
  for (const { name } of stored.upkeel_migrations) {
    await client.query(readFileSync(new URL(`../../migrations/${name}.sql`, import.meta.url), "utf8"));
  }
  for (const [table, rows] of Object.entries(stored)) {
    const columns = Object.keys(rows[0]).filter((column) => column !== "live" && column !== "id");
    const select = `SELECT ${columns} FROM json_populate_recordset(NULL::${table}, $1)`;
    await client.query(`INSERT INTO ${table} (${columns}) ${select}`, [
      JSON.stringify(rows.toSorted((a, b) => a.id - b.id)),
    ]);
  }
  await client.end();
  return openSource(source, createLog("silent"));
}

it("opens the rows of the version before change control, and finishes the run that it left waiting", async () => {
  const { runs, follow, clock, settle, freeze, database, rollBack } = await world(
    { windows },
    undefined,
    migratedFromOld,
  );
  expect((await runs.audit())[0]).toMatchObject({ who: "operator", reason: "A fix; Slack is down", planHash: "" });
  expect((await runs.changeRecord(1)).text).toContain("Succeeded");
  expect(await cardsOf(database, [2])).toMatchObject([{ ts: "1700000000.000100" }]);
  expect((await freeze(SUNDAY, "test")).id).toBe(3);
  follow(2);
  clock.set(SATURDAY);
  expect((await settle()).state).toBe("succeeded");
  follow(1);
  expect((await rollBack({ route: "revert" })).state).toBe("needs-approval");
});
