// `npm run bench [names]`: every benchmark in turn, or those named. Those on a cluster, and `plan`, need root and the lab.
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { explain } from "../../src/runtime/errors.ts";
import { runInHub } from "../lab/harness/hub.ts";

const BENCHMARKS = {
  fleet: { script: ["bot.ts", "30", "10000", "1000"] },
  "large-fleet": { script: ["bot.ts", "300", "100000", "10000"] },
  plan: { script: ["plan.ts"], under: ["unshare", "--net"] },
  nodes: { script: ["nodes.ts", "500", "5000"] },
  crowd: { script: ["crowd.ts"] },
  card: { script: ["card.ts"], versions: ["1.29.4", "1.30.3"] },
  "one-minor": { script: ["window.ts", "4", "1.31.4", "1.32.3"], versions: ["1.31.4", "1.32.3"] },
  "three-minors": {
    script: ["window.ts", "10", "1.29.4", "1.30.3", "1.31.4", "1.32.3"],
    versions: ["1.29.4", "1.30.3", "1.31.4", "1.32.3"],
  },
};

async function runOne({ script: [file, ...words], versions, under = [] }) {
  const command = [...under, process.execPath, "--import", "tsx", join(import.meta.dirname, file), ...words];
  return versions
    ? runInHub(command, { versions })
    : spawnSync(command[0], command.slice(1), { stdio: "inherit" }).status;
}

const named = process.argv.slice(2);
const unknown = named.find((name) => !Object.hasOwn(BENCHMARKS, name));
if (unknown) {
  console.error(`There is no benchmark "${unknown}". There are: ${Object.keys(BENCHMARKS).join(", ")}.`);
  process.exit(2);
}
for (const name of named.length ? named : Object.keys(BENCHMARKS)) {
  console.log(`\n== ${name}`);
  const status = await runOne(BENCHMARKS[name]).catch((error) => console.error(explain(error)));
  if (status !== 0) process.exitCode = 1;
}
