import { spawn } from "node:child_process";
import { once } from "node:events";
import type { Exit } from "../../hosts/host.ts";
import { TIMED_OUT } from "../../hosts/host.ts";

const MOST_OUTPUT = 64_000;

/** The bot's own secrets are not a hook's business. */
const WITHHELD = /^(SLACK_\w*TOKEN|DATABASE_URL|PGPASSWORD)$/;

/** Runs a command on the bot's machine. At the deadline, all that it started is ended with it. */
export async function runHere(command: string, env: NodeJS.ProcessEnv, timeoutMs: number): Promise<Exit> {
  const child = spawn("bash", ["-eo", "pipefail", "-c", command], {
    env: Object.fromEntries(Object.entries(env).filter(([name]) => !WITHHELD.test(name))),
    stdio: ["ignore", "pipe", "pipe"],
    detached: true,
  });
  let [output, timedOut] = ["", false];
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding("utf8").on("data", (text: string) => {
      output = (output + text).slice(-MOST_OUTPUT);
    });
  }
  const timer = setTimeout(() => {
    timedOut = true;
    if (child.pid) process.kill(-child.pid, "SIGKILL");
  }, timeoutMs);
  await once(child, "exit").finally(() => clearTimeout(timer));
  // Something that it left in the background may hold the pipes open for good.
  if (!child.stdout.closed || !child.stderr.closed) {
    await once(child, "close", { signal: AbortSignal.timeout(500) }).catch(() => undefined);
  }
  return { code: timedOut ? TIMED_OUT : (child.exitCode ?? 1), output };
}
