import { dirname, join } from "node:path";
import type { Config } from "../config/config.ts";
import type { Dependencies } from "../runs/context.ts";
import type { Runs } from "../runs/runs.ts";
import { createRuns } from "../runs/service.ts";
import type { Worker } from "../runs/worker.ts";
import { openDatabase } from "../store/database.ts";
import { logOf } from "./log.ts";
import type { Options, Terminal } from "./terminal.ts";

/** Opens the database for as long as `use` takes. */
export async function withParts<T>(
  terminal: Terminal,
  setup: { config: Config; file: string; logLevel: string },
  use: (parts: Omit<Dependencies, "groupMembers">) => Promise<T>,
): Promise<T> {
  const { env, signals, clock, clusterOpener } = terminal;
  const log = logOf(terminal, setup.logLevel);
  const openCluster = await clusterOpener();
  const dataDir = env.UPKEEL_DATA_DIR || join(dirname(setup.file), ".upkeel");
  const database = await openDatabase({ url: env.DATABASE_URL, dataDir, log });
  // By default Node ends the process for one, and with it the work on every run. Each step has a deadline of its own.
  const stray = (err: unknown) => log.error({ err }, "a promise was rejected with nothing waiting for it");
  signals.on("unhandledRejection", stray);
  try {
    return await use({ config: setup.config, database, openCluster, clock, log });
  } finally {
    await database.close();
    signals.off("unhandledRejection", stray);
  }
}

export interface Session {
  runs: Runs;
  worker: Worker;
}

/** For a command that does without Slack. It logs nothing unless LOG_LEVEL says so, since it reports in words. */
export const withSession = <T>(
  terminal: Terminal,
  options: Options,
  config: Config,
  use: (session: Session) => Promise<T>,
): Promise<T> =>
  withParts(terminal, { config, file: options.config, logLevel: "silent" }, async (parts) => {
    // Only Slack users are looked up in groups, and none acts here.
    const session = createRuns({ ...parts, groupMembers: async () => [] });
    return use(session).finally(session.worker.stop);
  });
