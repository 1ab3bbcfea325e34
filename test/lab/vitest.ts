import { join } from "node:path";
import { explain } from "../../src/runtime/errors.ts";
import { runInHub } from "./harness/hub.ts";

const root = join(import.meta.dirname, "../..");
const vitest = [process.execPath, join(root, "node_modules/vitest/vitest.mjs"), "run", "--root", root];

try {
  process.exitCode = await runInHub([...vitest, "--project", "lab", ...process.argv.slice(2)]);
} catch (error) {
  console.error(explain(error));
  process.exitCode = 1;
}
