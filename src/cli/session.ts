import type { Config } from "../config/config.ts";
import { createRecords, type Records } from "../runs/records.ts";
import type { Runs } from "../runs/runs.ts";
import type { Worker } from "../runs/worker.ts";
import { withDatabase } from "./database.ts";
import type { Options, Terminal } from "./terminal.ts";

/** For a command that only reads the database, and so need not load the worker, SSH or any distribution. */
export const withRecords = <T>(
  terminal: Terminal,
  options: Options,
  config: Config,
  use: (records: Records) => Promise<T>,
): Promise<T> =>
  withDatabase(terminal, options, (database) => use(createRecords({ config, database, clock: terminal.clock })));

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
  withDatabase(terminal, options, async (database, log) => {
    const { clock, env } = terminal;
    const [{ createRuns }, openCluster] = await Promise.all([import("../runs/service.ts"), terminal.clusterOpener()]);
    // These commands are for when Slack is down. An empty list would void the approvals of a group's members.
    const groupMembers = () => Promise.reject(new Error("commands do not ask Slack"));
    const session = createRuns({ config, database, openCluster, clock, log, env, groupMembers });
    return use(session).finally(session.worker.stop);
  });
