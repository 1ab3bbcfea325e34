import { execFile, spawn, spawnSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { existsSync, readdirSync } from "node:fs";
import { chown, mkdtemp, rm, writeFile } from "node:fs/promises";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import pRetry, { AbortError } from "p-retry";
import pg from "pg";
import { UpkeelError } from "../src/runtime/errors.ts";

const run = promisify(execFile);
const DEBIAN = "/usr/lib/postgresql";

export interface PostgresServer {
  url: string;
  /** Ends the server and deletes its data. */
  stop(): Promise<void>;
}

/** The directory of the server's binaries. pg_config alone proves nothing: it comes with the client library too. */
export function findPostgres(): string | undefined {
  const configured = spawnSync("pg_config", ["--bindir"], { encoding: "utf8" }).stdout?.trim();
  const majors = existsSync(DEBIAN) ? readdirSync(DEBIAN).sort((a, b) => Number(b) - Number(a)) : [];
  return [configured, ...majors.map((major) => join(DEBIAN, major, "bin"))].find(
    (directory) => directory && existsSync(join(directory, "initdb")),
  );
}

async function freePort(): Promise<number> {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const address = probe.address();
  await once(probe.close(), "close");
  if (typeof address !== "object" || !address) throw new Error("The probe got no port.");
  return address.port;
}

/** PostgreSQL refuses to run as root. */
async function serverUser(): Promise<{ uid: number; gid: number } | undefined> {
  if (process.getuid?.() !== 0) return undefined;
  const id = async (flag: string) => Number((await run("id", [flag, "postgres"])).stdout);
  return { uid: await id("-u"), gid: await id("-g") };
}

/** A fresh PostgreSQL server on the loopback, with its data in a temporary directory. */
export async function startPostgres(): Promise<PostgresServer> {
  const binaries = findPostgres();
  if (!binaries) {
    throw new UpkeelError("no-postgres", "No PostgreSQL server is installed. Run `apt-get install postgresql`.");
  }
  const user = await serverUser();
  const directory = await mkdtemp(join(tmpdir(), "upkeel-postgres-"));
  const password = randomUUID();
  await writeFile(join(directory, "password"), password);
  if (user) for (const path of [directory, join(directory, "password")]) await chown(path, user.uid, user.gid);

  const options = { ...user, cwd: directory };
  const init = "-D data -U postgres -A scram-sha-256 --pwfile password -E UTF8 --locale C --no-sync";
  await run(join(binaries, "initdb"), init.split(" "), options);

  const port = await freePort();
  const server = spawn(join(binaries, "postgres"), ["-D", "data", "-h", "127.0.0.1", "-p", `${port}`, "-k", ""], {
    ...options,
    stdio: ["ignore", "ignore", "pipe"],
  });
  let log = "";
  server.stderr.on("data", (chunk) => {
    log = (log + chunk).slice(-2000);
  });
  const closed = once(server, "close");
  const quit = () => server.kill("SIGQUIT");
  process.once("exit", quit);
  const stop = async () => {
    process.off("exit", quit);
    quit();
    await closed;
    await rm(directory, { recursive: true, force: true });
  };

  const url = `postgres://postgres:${password}@127.0.0.1:${port}/postgres`;
  const connect = async () => {
    if (server.exitCode !== null) throw new AbortError("The server ended.");
    const client = new pg.Client(url);
    await client.connect();
    await client.end();
  };
  await pRetry(connect, { retries: 600, factor: 1, minTimeout: 50 }).catch(async (cause) => {
    await stop();
    throw new UpkeelError("no-postgres", `PostgreSQL did not start on port ${port}:\n${log}`, { cause });
  });
  return { url, stop };
}
