import { createLog } from "../../src/runtime/log.ts";
import { type Database, openDatabase } from "../../src/store/database.ts";

/** For the scripts. It starts on first use, which takes seconds. */
export function lazyDatabase() {
  let database: Promise<Database> | undefined;
  return {
    open: () => (database ??= openDatabase({ memory: true, log: createLog("silent") })),
    close: async () => (await database)?.close(),
  };
}
