// Installs the dependencies when they are missing or older than the lock file, so that a fresh clone needs no step of its own.
import { execSync } from "node:child_process";
import { statSync } from "node:fs";

const changed = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;

if (changed("node_modules/.package-lock.json") < changed("package-lock.json")) {
  execSync("npm ci --include=dev --no-audit --no-fund", { stdio: "inherit" });
}
