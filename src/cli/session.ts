import { dirname, join } from "node:path";
import { z } from "zod";
import type { Config } from "../config/config.ts";
import type { Dependencies } from "../runs/context.ts";
import type { Runs } from "../runs/runs.ts";
import { createRuns } from "../runs/service.ts";
import type { Worker } from "../runs/worker.ts";
import { UpkeelError } from "../runtime/errors.ts";
import { createLog } from "../runtime/log.ts";
import { openDatabase } from "../store/database.ts";
import type { Options, Terminal } from "./terminal.ts";

const level = z.enum(["trace", "debug", "info", "warn", "error", "fatal", "silent"]);

/** Opens the database for as long as `use` takes. */
export async function withParts<T>(
  { env, stderr, clock, clusterOpener }: Terminal,
  setup: { config: Config; file: string; logLevel: string },
  use: (parts: Omit<Dependencies, "groupMembers">) => Promise<T>,
): Promise<T> {
  const wanted = level.safeParse(env.LOG_LEVEL?.trim().toLowerCase() || setup.logLevel);
  if (!wanted.success) throw new UpkeelError("bad-log-level", `LOG_LEVEL must be one of ${level.options.join(", ")}.`);
  const log = createLog(wanted.data, stderr);
  const openCluster = await clusterOpener();
  const dataDir = env.UPKEEL_DATA_DIR || join(dirname(setup.file), ".upkeel");
  const database = await openDatabase({ url: env.DATABASE_URL, dataDir, log });
  try {
    return await use({ config: setup.config, database, openCluster, clock, log });
  } finally {
    await database.close();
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
