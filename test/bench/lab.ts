// `npm run bench:lab`: starts the hub, and the benchmark in it.
import { join } from "node:path";
import { explain } from "../../src/runtime/errors.ts";
import { runInHub } from "../lab/harness/hub.ts";

try {
  const script = join(import.meta.dirname, "cluster.ts");
  process.exitCode = await runInHub([process.execPath, "--import", "tsx", script], { versions: ["1.29.4", "1.30.3"] });
} catch (error) {
  console.error(explain(error));
  process.exitCode = 1;
}
