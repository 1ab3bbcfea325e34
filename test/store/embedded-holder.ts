// Another process that opens a data directory, commits rows and stays until it is killed.
import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { createLog } from "../../src/runtime/log.ts";
import { openDatabase } from "../../src/store/database.ts";

let syncs = 0;
const { fsyncSync } = fs;
fs.fsyncSync = (descriptor) => {
  fsyncSync(descriptor);
  syncs++;
};
syncBuiltinESMExports();

const [dataDir, commits] = process.argv.slice(2);
const database = await openDatabase({ dataDir, log: createLog("silent") });
await database.query("CREATE TABLE kept (n int)");
const before = syncs;
for (let n = 0; n < Number(commits); n++) await database.query("INSERT INTO kept VALUES ($1)", [n]);
process.send({ syncs: syncs - before });
process.on("disconnect", () => process.exit());
