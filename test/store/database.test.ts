import { once } from "node:events";
import { readdirSync } from "node:fs";
import { connect, createServer } from "node:net";
import { inspect } from "node:util";
import pg from "pg";
import { describe, expect, onTestFinished, test } from "vitest";
import { createLog } from "../../src/runtime/log.ts";
import { openDatabase, openSource } from "../../src/store/database.ts";
import { emptySource, testDatabase } from "./test-database.ts";

const log = createLog("silent");
const away = { code: "database-away", details: { transient: true } };
const timeouts = { connect: 15_000, query: 30_000, idleInTransaction: 10_000 };

async function withCounter(database) {
  onTestFinished(database.close);
  await database.query("CREATE TABLE counter (n int PRIMARY KEY); INSERT INTO counter VALUES (0)");
  return database;
}
const count = async (database) => (await database.query("SELECT n FROM counter")).rows[0].n;

async function listen(onSocket) {
  const server = createServer(onSocket).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close());
  return server.address().port;
}

/** A database behind a relay that can drop its connections or go silent. */
async function behindRelay(query = timeouts.query) {
  const source = await emptySource();
  const { host, port, user, password, database } = new pg.Client(source.config);
  const sockets = [];
  const relayPort = await listen((near) => {
    const far = host.startsWith("/") ? connect(`${host}/.s.PGSQL.${port}`) : connect(port, host);
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      from.on("error", () => {}).on("close", () => to.destroy());
      from.pipe(to);
    }
    sockets.push({ near, far });
  });
  const config = { host: "127.0.0.1", port: relayPort, user, password, database };
  return {
    database: await withCounter(await openSource({ ...source, config }, log, { ...timeouts, query })),
    drop: () => Promise.all(sockets.splice(0).map(({ near }) => once(near.destroy(), "close"))),
    freeze: () => sockets.map(({ near, far }) => near.unpipe(far).pause()),
    silence: () => sockets.map(({ near, far }) => far.unpipe(near)),
  };
}

describe("queries and transactions", () => {
  test("values stay values, and SQL errors keep their SQLSTATE", async () => {
    const database = await withCounter(await testDatabase());
    const text = "'); DROP TABLE counter; -- “é”";
    expect(await database.query("SELECT $1::text AS text", [text])).toEqual({ rows: [{ text }], rowCount: 1 });
    await expect(database.query("INSERT INTO counter VALUES ($1)", [0])).rejects.toMatchObject({ code: "23505" });
    await expect(database.query("SELEC $1", [0])).rejects.toMatchObject({ code: "42601" });
    expect(await count(database)).toBe(0);
  });

  test("a transaction that throws, or swallows a failed statement, changes nothing and says so", async () => {
    const database = await withCounter(await testDatabase());
    const after = (ending) => database.transaction((tx) => tx.query("UPDATE counter SET n = 1").then(() => ending(tx)));
    await expect(after(() => Promise.reject(new Error("mine")))).rejects.toThrow("mine");
    await expect(after((tx) => tx.query("SELECT 1/0").catch(() => {}))).rejects.toThrow("rolled back");
    expect(await count(database)).toBe(0);
  });

  test("an ended transaction and a closed database refuse work for good", async () => {
    const database = await testDatabase();
    const leaked = await database.transaction(async (tx) => tx);
    await expect(leaked.query("SELECT 1")).rejects.toMatchObject({ code: "database-closed" });
    await database.close();
    await expect(database.query("SELECT 1")).rejects.toMatchObject({ code: "database-closed" });
  });

  test("concurrent transactions, failures and large values do not mix", async () => {
    const database = await withCounter(await testDatabase());
    const increment = () =>
      database.transaction(async (tx) => {
        const { rows } = await tx.query("SELECT n FROM counter FOR UPDATE");
        await tx.query("UPDATE counter SET n = $1", [rows[0].n + 1]);
      });
    await Promise.all(
      Array.from({ length: 40 }, async (_, index) => {
        const sql = `SELECT ${index} AS index, length($1) AS size`;
        const [, { rows }] = await Promise.all([
          increment(),
          database.query(sql, ["x".repeat(index * 10_000)]),
          expect(database.query("SELECT 1/$1", [0])).rejects.toMatchObject({ code: "22012" }),
        ]);
        expect(rows).toEqual([{ index, size: index * 10_000 }]);
      }),
    );
    expect(await count(database)).toBe(40);
  });

  test("a client that stalls in a transaction loses its locks", async () => {
    const source = await emptySource(300);
    const database = await withCounter(await openSource(source, log, { ...timeouts, idleInTransaction: 300 }));
    const stalled = database.transaction(async (tx) => {
      await tx.query("UPDATE counter SET n = 100");
      await database.query("UPDATE counter SET n = n + 1");
    });
    await expect(stalled).rejects.toMatchObject(away);
    expect(await count(database)).toBe(1);
  });
});

describe("a database that goes away", () => {
  test("between statements fails the transaction as transient, and is used again afterwards", async () => {
    const { database, drop } = await behindRelay();
    const cut = database.transaction((tx) => tx.query("UPDATE counter SET n = 1").then(drop));
    await expect(cut).rejects.toMatchObject(away);
    expect(await count(database)).toBe(0);
  });

  test("while idle does not end the process", async () => {
    const { database, drop } = await behindRelay();
    await drop();
    await expect.poll(() => count(database)).toBe(0);
  });

  test("in silence times the query out, and that connection is not reused", async () => {
    const { database, silence } = await behindRelay(1500);
    silence();
    await expect(count(database)).rejects.toMatchObject(away);
    expect(await count(database)).toBe(0);
  });

  test("in silence does not hold up closing", async () => {
    const { database, freeze } = await behindRelay();
    freeze();
    await expect(database.close()).resolves.toBeUndefined();
  }, 10_000);

  test.each([
    ["hangs up", (socket) => socket.destroy()],
    ["never answers", (socket) => socket.resume()],
  ])("a server that %s is named, and its password is not", async (_, onSocket) => {
    const port = await listen(onSocket);
    const url = `postgres://upkeel:hunter2@127.0.0.1:${port}/upkeel`;
    const error = await openDatabase({ url, dataDir: "", log, timeouts: { connect: 100 } }).catch((error) => error);
    expect(error).toMatchObject({ ...away, message: expect.stringContaining(`127.0.0.1:${port}`) });
    expect(inspect(error, { depth: null })).not.toContain("hunter2");
  });
});

test.each(["mysql://u:hunter2@db.invalid/x", "postgres://u:12/hunter2=@db.invalid/x", "postgres://u:hunter2@[/x"])(
  "%s is refused without being repeated",
  async (url) => {
    const error = await openDatabase({ url, dataDir: "", log }).catch((error) => error);
    expect(error.code).toBe("bad-database-url");
    expect(inspect(error, { depth: null })).not.toContain("hunter2");
  },
);

describe("migrations", () => {
  test("are applied once each when replicas start together", async () => {
    const source = await emptySource();
    const replicas = await Promise.all([1, 2, 3].map(() => openSource(source, log)));
    for (const replica of replicas) onTestFinished(replica.close);
    const { rows } = await replicas[0].query("SELECT name FROM upkeel_migrations ORDER BY id");
    expect(rows.map(({ name }) => `${name}.sql`)).toEqual(readdirSync(new URL("../../migrations", import.meta.url)));
  });

  test("from a newer upkeel make it refuse the database", async () => {
    const source = await emptySource();
    const database = await openSource(source, log);
    await database.query("INSERT INTO upkeel_migrations (name, run_on) VALUES ('999_future', now())");
    await database.close();
    await expect(openSource(source, log)).rejects.toThrow(/newer upkeel.*999_future/);
  });

  test("that fail are reported and leave nothing behind", async () => {
    const source = await emptySource();
    const client = new pg.Client(source.config);
    await client.connect();
    onTestFinished(() => client.end());
    await client.query("CREATE TABLE upkeel_migrations (id serial PRIMARY KEY, name text CHECK (false), run_on date)");
    await expect(openSource(source, log)).rejects.toMatchObject({ code: "migration-failed" });
    const { rows } = await client.query("SELECT tablename FROM pg_tables WHERE schemaname = 'public'");
    expect(rows).toEqual([{ tablename: "upkeel_migrations" }]);
  });
});
