// Installs the dependencies when they are missing or older than the lock file, so that a fresh clone needs no step of its own.
import { execSync } from "node:child_process";
import { statSync } from "node:fs";

const changed = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;

if (changed("node_modules/.package-lock.json") < changed("package-lock.json")) {
  console.error("Installing upkeel's dependencies.");
  // Install scripts would spend most of the time compiling an optional add-on of ssh2. The log level is set because
  // `npm run -s` passes its own on, which hides errors too.
  execSync("npm ci --include=dev --ignore-scripts --no-audit --no-fund --loglevel=error", { stdio: ["ignore", 2, 2] });
}
