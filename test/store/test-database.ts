import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, readFile, rename, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { fileURLToPath } from "node:url";
import pg from "pg";
import { onTestFinished } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { createLog } from "../../src/runtime/log.ts";
import { type Database, openSource, type Source } from "../../src/store/database.ts";
import { inMemory } from "../../src/store/embedded.ts";
import { startThrowaway } from "../../src/store/embedded-engine.ts";

const log = createLog("silent");
const serverUrl = process.env.TEST_DATABASE_URL;
const version = manifest.dependencies["@electric-sql/pglite"];
const IMAGE = fileURLToPath(new URL(`../../node_modules/.cache/upkeel/pglite-${version}.tar`, import.meta.url));

const idle: Source[] = [];
const cleanUps: (() => Promise<unknown> | undefined)[] = [];

export async function closeDatabases(): Promise<void> {
  for (const cleanUp of cleanUps.splice(0).reverse()) await cleanUp();
  idle.length = 0;
}

async function execute(config: pg.ClientConfig, sql: string) {
  const client = new pg.Client(config);
  await client.connect();
  await client.query(sql).finally(() => client.end());
}

/** A tar of an initialised, empty data directory. It is cached, because initdb takes seconds. */
async function emptyImage(): Promise<string> {
  if (existsSync(IMAGE)) return IMAGE;
  const engine = await startThrowaway();
  await engine.exec("CHECKPOINT");
  const dump = await engine.dumpDataDir("none");
  await engine.close();
  const draft = `${IMAGE}.${randomUUID()}`;
  await mkdir(dirname(IMAGE), { recursive: true });
  await writeFile(draft, Buffer.from(await dump.arrayBuffer()));
  await rename(draft, IMAGE);
  return IMAGE;
}

async function onServer(url: string): Promise<Source> {
  const name = `upkeel_test_${randomUUID().replaceAll("-", "")}`;
  const admin = { connectionString: url };
  await execute(admin, `CREATE DATABASE ${name}`);
  cleanUps.push(() => execute(admin, `DROP DATABASE ${name} WITH (FORCE)`));
  const connectionString = Object.assign(new URL(url), { pathname: name }).href;
  return { embedded: false, name: "The test server", config: { connectionString } };
}

async function newEngine(idleInTransaction: number): Promise<Source> {
  const { close, ...source } = await inMemory({ idleInTransaction }, new Blob([await readFile(await emptyImage())]));
  cleanUps.push(() => close?.());
  return source;
}

async function blank(): Promise<Source> {
  if (serverUrl) return onServer(serverUrl);
  const reused = idle.pop();
  if (!reused) return newEngine(10_000);
  await execute(reused.config, "DROP SCHEMA public CASCADE; CREATE SCHEMA public");
  return reused;
}

/** A database with no tables, which the running test may open many times. */
export async function emptySource(idleInTransaction?: number): Promise<Source> {
  if (idleInTransaction && !serverUrl) return newEngine(idleInTransaction);
  const source = await blank();
  onTestFinished(() => void idle.push(source));
  return source;
}

/**
 * A fresh, migrated database: on the server that TEST_DATABASE_URL names, or else in memory.
 * Close it after each test. The next call then reuses its engine, which saves a second and 300 MB.
 */
export async function testDatabase(): Promise<Database> {
  const source = await blank();
  const database = await openSource({ ...source, close: async () => void idle.push(source) }, log);
  cleanUps.push(database.close);
  return database;
}
