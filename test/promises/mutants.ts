import { execFile } from "node:child_process";
import { cp, mkdtemp, readFile, rm, symlink, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import pLimit from "p-limit";
import { lazyDatabase } from "./database.ts";
import { MUTATIONS } from "./mutations.ts";
import { play } from "./play.ts";
import { replayOf } from "./report.ts";
import { scheduleOf } from "./schedule.ts";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));
const COPIED = ["src", "assets", "migrations", "test/promises", "package.json"];

async function hunt({ file, from, to }, index) {
  const parts = (await readFile(join(ROOT, "src", file), "utf8")).split(from);
  if (parts.length !== 2) {
    return { problem: `src/${file} has \`${from}\` ${parts.length - 1} times, not once. Correct mutations.ts.` };
  }
  const copy = await mkdtemp(join(tmpdir(), "upkeel-mutant-"));
  try {
    for (const path of COPIED) await cp(join(ROOT, path), join(copy, path), { recursive: true });
    await symlink(join(ROOT, "node_modules"), join(copy, "node_modules"));
    await writeFile(join(copy, "src", file), parts.join(to));
    const args = ["--import", "tsx", "test/promises/hunt.ts", String(index)];
    return JSON.parse((await promisify(execFile)(process.execPath, args, { cwd: copy })).stdout);
  } catch (error) {
    return { problem: `The mutant could not be played: ${error.message}` };
  } finally {
    await rm(copy, { recursive: true, force: true });
  }
}

const database = lazyDatabase();

/** A violation counts only if the same schedule has none of that promise with the guard in place. */
async function problemWith({ promise }, { problem, seed, played, what }) {
  if (problem) return problem;
  if (!what) return `The checker saw nothing in ${played} schedules.`;
  const { violations } = await play(scheduleOf(seed), database.open);
  if (violations.some((one) => one.promise === promise)) return `It is broken with the guard in too: ${replayOf(seed)}`;
}

const limit = pLimit(2);
const hunts = MUTATIONS.map((mutation, index) => limit(hunt, mutation, index));
let caught = 0;
for (const [index, mutation] of MUTATIONS.entries()) {
  const result = await hunts[index];
  const problem = await problemWith(mutation, result);
  if (!problem) caught += 1;
  console.log(`${problem ? "FAILED" : "caught"}  promise ${mutation.promise}, without "${mutation.guard}"`);
  console.log(`        ${problem ?? `seed ${result.seed}: ${result.what}`}`);
}
await database.close();
console.log(`${caught} of ${MUTATIONS.length} mutants caught in ${Math.round(process.uptime())} s.`);
process.exitCode = caught === MUTATIONS.length ? 0 : 1;
