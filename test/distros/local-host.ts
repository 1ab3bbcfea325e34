import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { SshHost } from "../../src/hosts/ssh-host.ts";

/** Runs the real scripts of queries and jobs in bash, for those that take their paths. `directory` is on its PATH. */
export function localHost() {
  const directory = mkdtempSync(join(tmpdir(), "upkeel-host-"));
  onTestFinished(() => rmSync(directory, { recursive: true }));
  const env = { PATH: `${directory}:${process.env.PATH}`, LC_ALL: "C" };
  function bash(text, ...options) {
    const { status, stdout, stderr } = spawnSync("bash", ["--norc", ...options, "-c", text], { cwd: directory, env });
    return { code: status, stdout: String(stdout), stderr: String(stderr) };
  }
  const host = new SshHost("cp1", { run: async (script) => bash(script.text) });
  return {
    directory,
    bash,
    read: (query) => host.read(query),
    run: (job) => bash(job.script.text, "-euo", "pipefail"),
  };
}
