import pg from "pg";
import { SECOND } from "../runtime/clock.ts";
import { messageOf, UpkeelError } from "../runtime/errors.ts";
import type { Log } from "../runtime/log.ts";
import { migrate } from "./migrate.ts";

export interface Queryable {
  query(text: string, values?: readonly unknown[]): Promise<{ rows: unknown[]; rowCount: number }>;
}

/** After a "database-away" error, a write may or may not have been committed. */
export interface Database extends Queryable {
  embedded: boolean;
  /** Inside `work`, use only `tx`: the embedded database serves nobody else until the transaction ends. */
  transaction<T>(work: (tx: Queryable) => Promise<T>): Promise<T>;
  close(): Promise<void>;
}

/** Where a database is, and what must be released after it. */
export interface Source {
  embedded: boolean;
  /** For messages, so without the password. */
  name: string;
  config: pg.ClientConfig;
  /** Given a failure to connect, brings the database back if it can. */
  takeOver?(error: unknown): Promise<boolean>;
  close?(): Promise<void>;
}

export interface Timeouts {
  connect: number;
  query: number;
  /** How long a frozen process can hold row locks. */
  idleInTransaction: number;
}

const TIMEOUTS: Timeouts = { connect: 15 * SECOND, query: 30 * SECOND, idleInTransaction: 10 * SECOND };

type DatabaseOptions = { log: Log; timeouts?: Partial<Timeouts> } & (
  | { url?: string; dataDir: string }
  | { memory: true }
);

/** A migrated database: the server at `url`, else the embedded one in `dataDir`, or a throwaway one in memory. */
export async function openDatabase(options: DatabaseOptions): Promise<Database> {
  const { log } = options;
  const timeouts = { ...TIMEOUTS, ...options.timeouts };
  if ("url" in options && options.url) return openSource(serverAt(options.url), log, timeouts);
  const { inDirectory, inMemory } = await import("./embedded.ts");
  const source = "memory" in options ? inMemory(timeouts) : inDirectory(options.dataDir, timeouts, log);
  return openSource(await source, log, timeouts);
}

function serverAt(url: string): Source {
  const invalid = (problem: string) =>
    new UpkeelError("bad-database-url", `DATABASE_URL ${problem}.`, {
      fix: "Write it as postgres://user:password@host:5432/name, and percent-encode any / ? # or % in the password.",
    });
  const config = { connectionString: url.trim() };
  if (!/^postgres(ql)?:\/\//.test(config.connectionString)) throw invalid("does not start with postgres://");
  // pg would take part of such a password for the port or the database's name, and errors would repeat it.
  if (/^[^/]*\/\/[^@/?#]*:[^@/?#]*([/#][^?]*|\?[^=]*)@/.test(url))
    throw invalid("has a reserved character in its password");
  try {
    const { host, port } = new pg.Client(config);
    return { embedded: false, name: `PostgreSQL at ${host}:${port}`, config };
  } catch (error) {
    throw invalid(`cannot be used: ${messageOf(error)}`);
  }
}

/** SQLSTATEs for a lost connection, a shutdown, too many clients, a timeout, and a primary that became a standby. */
const AWAY = /^(08(?!P01)|57P|53300|57014|25P03|25006)/;

const isAway = (error: unknown): boolean =>
  error instanceof pg.DatabaseError ? AWAY.test(error.code ?? "") : !(error instanceof TypeError);

// No `cause` is kept: pg hangs the client, and so its password, on some errors.
function connectionError(source: Source, error: unknown): UpkeelError {
  if (error instanceof UpkeelError) return error;
  const reason = messageOf(error instanceof AggregateError ? error.errors[0] : error);
  if (!isAway(error)) {
    return new UpkeelError("database-refused", `${source.name} refused the connection: ${reason}.`, {
      fix: "Check the user, password and database name in DATABASE_URL.",
    });
  }
  const fix = source.embedded
    ? "Check that the upkeel process that holds it is not suspended."
    : "Check that the server is running and that DATABASE_URL names it.";
  return new UpkeelError("database-away", `${source.name} did not answer: ${reason}.`, { transient: true, fix });
}

/** Connects to a source and migrates it. The database then owns the source. */
export async function openSource(source: Source, log: Log, timeouts = TIMEOUTS): Promise<Database> {
  const pool = new pg.Pool({
    ...source.config,
    fallback_application_name: "upkeel",
    keepAlive: true,
    connectionTimeoutMillis: timeouts.connect,
    query_timeout: timeouts.query,
  });
  // An 'error' event with no listener ends the process, and the pool listens to idle clients only.
  pool.on("connect", (client) => client.on("error", (error) => log.warn(`${source.name} hung up: ${error.message}`)));
  pool.on("error", () => {});

  async function connect(): Promise<pg.PoolClient> {
    if (pool.ending) throw new UpkeelError("database-closed", `${source.name} was used after it was closed.`);
    try {
      return await pool.connect().catch(async (error) => {
        if (!(await source.takeOver?.(error))) throw error;
        return pool.connect();
      });
    } catch (error) {
      throw connectionError(source, error);
    }
  }

  async function withClient<T>(work: (run: Run, client: pg.PoolClient) => Promise<T>): Promise<T> {
    const client = await connect();
    let unusable: UpkeelError | undefined;
    const run: Run = async (text, values) => {
      if (unusable) throw unusable;
      try {
        return await client.query(text, values && [...values]);
      } catch (error) {
        if (!isAway(error)) throw error;
        unusable = connectionError(source, error);
        throw unusable;
      }
    };
    try {
      return await work(run, client);
    } finally {
      client.release(unusable !== undefined);
      unusable = new UpkeelError("database-closed", "A transaction was used after it had ended.");
    }
  }

  // SET LOCAL, because PgBouncer refuses this setting as a start-up parameter.
  const begin = source.embedded
    ? "BEGIN"
    : `BEGIN; SET LOCAL idle_in_transaction_session_timeout = ${timeouts.idleInTransaction}`;

  const transaction = <T>(work: (tx: Queryable, client: pg.PoolClient) => Promise<T>): Promise<T> =>
    withClient(async (run, client) => {
      try {
        await run(begin);
        const result = await work(queryable(run), client);
        // Postgres answers COMMIT with a quiet ROLLBACK when `work` has swallowed a failed statement.
        if ((await run("COMMIT")).command === "COMMIT") return result;
        throw new UpkeelError("database-rolled-back", "A statement failed, so its whole transaction was rolled back.");
      } catch (error) {
        // If this fails too, the connection is dropped, which also rolls back.
        await run("ROLLBACK").catch(() => {});
        throw error;
      }
    });

  let closed: Promise<void> | undefined;
  const database: Database = {
    embedded: source.embedded,
    query: (text, values) => withClient((run) => queryable(run).query(text, values)),
    transaction: (work) => transaction((tx) => work(tx)),
    close: () => (closed ??= pool.end().then(source.close)),
  };
  try {
    await migrate({ query: database.query, transaction }, log);
  } catch (error) {
    await database.close();
    throw error;
  }
  return database;
}

type Run = (text: string, values?: readonly unknown[]) => Promise<pg.QueryResult>;

const queryable = (run: Run): Queryable => ({
  async query(text, values) {
    // Text with several statements gives a list of results.
    const last = [await run(text, values)].flat().at(-1);
    return { rows: last?.rows ?? [], rowCount: last?.rowCount ?? 0 };
  },
});
