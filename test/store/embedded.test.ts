import { fork } from "node:child_process";
import { once } from "node:events";
import { mkdir, mkdtemp, readdir, rm, stat, utimes, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { createLog } from "../../src/runtime/log.ts";
import { openDatabase } from "../../src/store/database.ts";

const log = createLog("silent");
const root = await mkdtemp(join(tmpdir(), "upkeel-test-"));
afterAll(() => rm(root, { recursive: true }));

// One story, in order, because each start of the engine costs a second or more.
describe("a data directory, too deep for a socket's name, that another process holds", () => {
  const dataDir = join(root, "deep ".repeat(25));
  const directory = join(dataDir, "database");
  const COMMITS = 20;
  let holder: ReturnType<typeof fork>;
  let report: { syncs: number };

  async function open(timeouts = {}) {
    const database = await openDatabase({ dataDir, log, timeouts });
    onTestFinished(database.close);
    return database;
  }
  const kept = async (database) => (await database.query("SELECT * FROM kept")).rowCount;

  beforeAll(async () => {
    // What a crash during the very first start leaves.
    await mkdir(join(directory, "postgres.new"), { recursive: true, mode: 0o755 });
    await writeFile(join(directory, "postgres.new/PG_VERSION"), "");
    holder = fork(new URL("embedded-holder.ts", import.meta.url), [dataDir, String(COMMITS)], {
      execArgv: ["--import", "tsx"],
      env: { ...process.env, TMPDIR: root },
    });
    [report] = await once(holder, "message");
  });
  afterAll(() => void holder.kill("SIGKILL"));

  test("syncs every commit to disk", () => {
    expect(report.syncs).toBeGreaterThanOrEqual(COMMITS);
  });

  test("is closed to other users, and so is its socket", async () => {
    expect((await stat(directory)).mode & 0o777).toBe(0o700);
    expect((await stat(join(directory, ".s.PGSQL.5432"))).mode & 0o777).toBe(0o600);
  });

  test("is reached through the holder, which outlives its guests", async () => {
    const first = await open();
    // A temporary table lives in one engine's memory.
    await first.query("CREATE TEMPORARY TABLE same_engine AS SELECT 1");
    await first.close();
    expect((await (await open()).query("SELECT * FROM same_engine")).rowCount).toBe(1);
  });

  test("is not taken from a frozen holder, however old its lock", async () => {
    holder.kill("SIGSTOP");
    const lock = join(directory, "lock");
    const { mtime } = await stat(lock);
    await utimes(lock, 0, 0);
    await expect(open({ connect: 200 })).rejects.toMatchObject({ code: "database-away" });
    await utimes(lock, mtime, mtime);
    holder.kill("SIGCONT");
    expect((await (await open()).query("SELECT * FROM same_engine")).rowCount).toBe(1);
  });

  test("after kill -9 passes to just one of its guests, with every commit and no unfinished one", async () => {
    const guests = [await open(), await open()];
    const unfinished = guests[0].transaction(async (tx) => {
      await tx.query("DELETE FROM kept");
      holder.kill("SIGKILL");
      await once(holder, "exit");
    });
    await expect(unfinished).rejects.toMatchObject({ code: "database-away" });
    await Promise.all(guests.map((guest) => expect.poll(() => kept(guest), { timeout: 40_000 }).toBe(COMMITS)));
    await guests[0].query("CREATE TEMPORARY TABLE successor AS SELECT 1");
    expect((await guests[1].query("SELECT * FROM successor")).rowCount).toBe(1);
  });

  test("keeps no lock or socket once closed", async () => {
    expect(await readdir(directory)).toEqual(["postgres"]);
  });
});

test("a data directory that cannot be made is named", async () => {
  const dataDir = join(root, "file");
  await writeFile(dataDir, "");
  await expect(openDatabase({ dataDir, log })).rejects.toThrow(`Could not open the embedded database in ${dataDir}`);
});

test("data from another Postgres version is refused, and left as it is", async () => {
  const dataDir = join(root, "old");
  await mkdir(join(dataDir, "database/postgres"), { recursive: true });
  await writeFile(join(dataDir, "database/postgres/PG_VERSION"), "12\n");
  await expect(openDatabase({ dataDir, log })).rejects.toMatchObject({ code: "database-unusable" });
  expect(await readdir(join(dataDir, "database"), { recursive: true })).toEqual(["postgres", "postgres/PG_VERSION"]);
});

test("a busy engine is vacuumed and checkpointed, which it never does by itself", async () => {
  const database = await openDatabase({ memory: true, log });
  onTestFinished(database.close);
  const checkpoint = async () => (await database.query("SELECT checkpoint_lsn FROM pg_control_checkpoint()")).rows;
  const before = await checkpoint();
  await database.query("CREATE TABLE leases AS SELECT 0 AS renewals");
  for (let n = 0; n < 5000; n++) await database.query("UPDATE leases SET renewals = renewals + 1");
  const { rows } = await database.query("SELECT vacuum_count FROM pg_stat_user_tables WHERE relname = 'leases'");
  expect(rows).toEqual([{ vacuum_count: "1" }]);
  expect(await checkpoint()).not.toEqual(before);
});
