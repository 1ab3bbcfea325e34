// Compiles src/ into dist/. It prunes dist/ and never empties it, since a running bot loads its modules lazily.
import { spawnSync } from "node:child_process";
import { chmodSync, existsSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";

const { status } = spawnSync(process.execPath, ["node_modules/typescript/bin/tsc", "-p", "."], { stdio: "inherit" });
if (status !== 0) process.exit(status ?? 1);

for (const built of readdirSync("dist", { recursive: true })) {
  if (existsSync(join("src", built.replace(/\.js$/, ".ts")))) continue;
  rmSync(join("dist", built), { recursive: true, force: true });
}
chmodSync("dist/cli/main.js", 0o755);
