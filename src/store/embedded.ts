import { once } from "node:events";
import { rmSync } from "node:fs";
import { chmod, mkdir, mkdtemp, rm, stat, symlink } from "node:fs/promises";
import { connect } from "node:net";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import pRetry, { AbortError } from "p-retry";
import { SECOND } from "../runtime/clock.ts";
import { messageOf, UpkeelError } from "../runtime/errors.ts";
import type { Log } from "../runtime/log.ts";
import type { Source, Timeouts } from "./database.ts";
import { serveEngine } from "./embedded-server.ts";

const PORT = 5432;
/** The size of sun_path on macOS, less the NUL. Node cuts a longer path short without an error. */
const MAX_SOCKET_PATH = 103;
const LOCK_STALE_MS = 3 * SECOND;

type Stop = () => Promise<void>;
type Limits = Pick<Timeouts, "idleInTransaction">;

const socketIn = (directory: string) => join(directory, `.s.PGSQL.${PORT}`);
const privateDirectory = () => mkdtemp(join(tmpdir(), "upkeel-"));

/** What is left out here, pg takes from PGPORT, PGSSLMODE and the like. */
const configFor = (host: string) => ({
  host,
  port: PORT,
  user: "postgres",
  database: "postgres",
  ssl: false,
});

const failedWith = (error: unknown, ...codes: string[]): boolean =>
  error instanceof Error && "code" in error && codes.includes(String(error.code));

const nobodyListens = (error: unknown) => failedWith(error, "ENOENT", "ECONNREFUSED");

/** The kernel accepts for a holder that is frozen or busy, and refuses for one that died. */
async function isHeld(socketPath: string): Promise<boolean> {
  const socket = connect(socketPath);
  try {
    await once(socket, "connect");
    return true;
  } catch (error) {
    return !nobodyListens(error);
  } finally {
    socket.destroy();
  }
}

/** A throwaway database. `image` is a dump of an initialised data directory, which saves seconds. */
export async function inMemory(limits: Limits, image?: Blob): Promise<Source> {
  const { startThrowaway } = await import("./embedded-engine.ts");
  const host = await privateDirectory();
  const stop = await serveEngine(socketIn(host), () => startThrowaway(image), limits.idleInTransaction);
  const close = () => stop().finally(() => rm(host, { recursive: true, force: true }));
  return { embedded: true, name: "The in-memory database", config: configFor(host), close };
}

/**
 * Starts the engine, unless another process holds the directory. The lock file decides between processes that start
 * together, and keeps out other machines. It goes stale under a frozen holder, so the socket is always asked first.
 */
async function claim(directory: string, socketPath: string, limits: Limits, log: Log): Promise<Stop | undefined> {
  if (await isHeld(socketPath)) return undefined;
  if ((await stat(directory)).uid !== process.getuid?.()) {
    throw new Error("it belongs to another user, who could not use the files that this one would write");
  }
  const { startDurable } = await import("./embedded-engine.ts");
  const { lock } = await import("proper-lockfile");
  const asked = performance.now();
  const onCompromised = (error: Error) => log.error(`The lock on ${directory} was removed or taken: ${error.message}`);
  const unlock = await lock(directory, { lockfilePath: join(directory, "lock"), stale: LOCK_STALE_MS, onCompromised });
  const release = () => unlock().catch(onCompromised);
  try {
    // Someone may have started since the first look, or taken the lock over while this process stood still.
    if ((await isHeld(socketPath)) || performance.now() - asked > LOCK_STALE_MS / 2) {
      throw Object.assign(new Error("another process is starting it"), { code: "ELOCKED" });
    }
    rmSync(socketPath, { force: true });
    const start = () => startDurable(join(directory, "postgres"));
    const stop = await serveEngine(socketPath, start, limits.idleInTransaction);
    return () => stop().finally(release);
  } catch (error) {
    await release();
    throw error;
  }
}

/** The durable database under `dataDir`: run by this process, or reached through the one that already runs it. */
export async function inDirectory(dataDir: string, limits: Limits, log: Log): Promise<Source> {
  const directory = resolve(dataDir, "database");
  const fail = (error: unknown): never => {
    const message = `Could not open the embedded database in ${directory}: ${messageOf(error)}.`;
    throw new UpkeelError("database-unusable", message, {
      fix: "Run upkeel as the user who owns it, on one machine, or set UPKEEL_DATA_DIR or DATABASE_URL.",
      cause: error,
    });
  };
  await mkdir(directory, { recursive: true, mode: 0o700 }).catch(fail);
  await chmod(directory, 0o700).catch(fail);

  // A directory too deep for a socket's name is reached through a short link.
  const links = Buffer.byteLength(socketIn(directory)) > MAX_SOCKET_PATH ? await privateDirectory() : undefined;
  const host = links ? join(links, "d") : directory;
  if (links) await symlink(directory, host);

  let stop: Stop | undefined;
  let claiming: Promise<void> | undefined;
  async function attempt(): Promise<void> {
    stop ??= await claim(directory, socketIn(host), limits, log).catch((error) => {
      throw failedWith(error, "ELOCKED") ? error : new AbortError(error instanceof Error ? error : messageOf(error));
    });
  }
  const ensureHeld = () =>
    (claiming ??= pRetry(attempt, { retries: 100, factor: 1, minTimeout: 100 })
      .catch(fail)
      .finally(() => {
        claiming = undefined;
      }));
  async function close(): Promise<void> {
    await Promise.allSettled([claiming]);
    await stop?.();
    if (links) await rm(links, { recursive: true, force: true });
  }

  await ensureHeld().catch(async (error) => {
    await close();
    throw error;
  });
  return {
    embedded: true,
    name: `The embedded database in ${directory}`,
    config: configFor(host),
    // A bot that started while a CLI command held the directory must outlive that command.
    async takeOver(error) {
      if (nobodyListens(error)) await ensureHeld();
      return nobodyListens(error);
    },
    close,
  };
}
