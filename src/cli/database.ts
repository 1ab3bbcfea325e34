import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Log } from "../runtime/log.ts";
import type { Database } from "../store/database.ts";
import { type Options, print, type Terminal } from "./terminal.ts";

const dataDirOf = ({ env }: Terminal, { config }: Options): string =>
  env.UPKEEL_DATA_DIR || join(dirname(config), ".upkeel");

/** Whether there is no database yet. That is said, since the usual cause is a shell without the bot's environment. */
export function lacksDatabase(terminal: Terminal, options: Options, consequence: string): boolean {
  const dataDir = dataDirOf(terminal, options);
  if (terminal.env.DATABASE_URL || existsSync(join(dataDir, "database"))) return false;
  print(terminal.stderr, [`DATABASE_URL is not set and ${dataDir} holds no database, so ${consequence}.`]);
  return true;
}

/** Opens the database for as long as `use` takes. With no `ownLog`, nothing is logged unless LOG_LEVEL says so. */
export async function withDatabase<T>(
  terminal: Terminal,
  options: Options,
  use: (database: Database, log: Log) => Promise<T>,
  ownLog?: Log,
): Promise<T> {
  const { env, signals } = terminal;
  const [{ openDatabase }, { logOf }] = await Promise.all([import("../store/database.ts"), import("./log.ts")]);
  const log = ownLog ?? logOf(terminal, "silent");
  const database = await openDatabase({ url: env.DATABASE_URL, dataDir: dataDirOf(terminal, options), log });
  // By default Node ends the process for one, and with it the work on every run. Each step has a deadline of its own.
  const stray = (err: unknown) => log.error({ err }, "a promise was rejected with nothing waiting for it");
  signals.on("unhandledRejection", stray);
  try {
    return await use(database, log);
  } finally {
    await database.close();
    signals.off("unhandledRejection", stray);
  }
}
