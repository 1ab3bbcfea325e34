import { dirname, join } from "node:path";
import type { Config } from "../config/config.ts";
import type { Dependencies } from "../runs/context.ts";
import { createRecords, type Records } from "../runs/records.ts";
import type { Runs } from "../runs/runs.ts";
import { windowCache } from "../runs/window-cache.ts";
import type { Worker } from "../runs/worker.ts";
import { openDatabase } from "../store/database.ts";
import { logOf } from "./log.ts";
import type { Options, Terminal } from "./terminal.ts";

interface Setup {
  config: Config;
  file: string;
  logLevel: string;
}

/** Opens the database for as long as `use` takes. */
async function withDatabase<T>(
  terminal: Terminal,
  setup: Setup,
  use: (parts: Omit<Dependencies, "groupMembers" | "openCluster">) => Promise<T>,
): Promise<T> {
  const { env, signals, clock } = terminal;
  const log = logOf(terminal, setup.logLevel);
  const dataDir = env.UPKEEL_DATA_DIR || join(dirname(setup.file), ".upkeel");
  const database = await openDatabase({ url: env.DATABASE_URL, dataDir, log });
  // By default Node ends the process for one, and with it the work on every run. Each step has a deadline of its own.
  const stray = (err: unknown) => log.error({ err }, "a promise was rejected with nothing waiting for it");
  signals.on("unhandledRejection", stray);
  try {
    return await use({ config: setup.config, database, clock, log });
  } finally {
    await database.close();
    signals.off("unhandledRejection", stray);
  }
}

export const withParts = <T>(
  terminal: Terminal,
  setup: Setup,
  use: (parts: Omit<Dependencies, "groupMembers">) => Promise<T>,
): Promise<T> =>
  withDatabase(terminal, setup, async (parts) => use({ ...parts, openCluster: await terminal.clusterOpener() }));

/** A command that does without Slack logs nothing unless LOG_LEVEL says so, since it reports in words. */
const quietly = (options: Options, config: Config): Setup => ({ config, file: options.config, logLevel: "silent" });

/** For a command that only reads the database, and so need not load the worker, SSH or any distribution. */
export const withRecords = <T>(
  terminal: Terminal,
  options: Options,
  config: Config,
  use: (records: Records) => Promise<T>,
): Promise<T> =>
  withDatabase(terminal, quietly(options, config), ({ database, clock }) =>
    use(createRecords({ config, database, windowOf: windowCache(config, clock) })),
  );

export interface Session {
  runs: Runs;
  worker: Worker;
}

export const withSession = <T>(
  terminal: Terminal,
  options: Options,
  config: Config,
  use: (session: Session) => Promise<T>,
): Promise<T> =>
  withParts(terminal, quietly(options, config), async (parts) => {
    const { createRuns } = await import("../runs/service.ts");
    // Only Slack users are looked up in groups, and none acts here.
    const session = createRuns({ ...parts, groupMembers: async () => [] });
    return use(session).finally(session.worker.stop);
  });
