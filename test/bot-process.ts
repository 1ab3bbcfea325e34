import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";

export const CLI = join(import.meta.dirname, "../dist/cli/main.js");

/** `upkeel serve` from dist/, as a process of its own, with its log parsed. */
export function spawnBot(config, env) {
  const child = spawn(process.execPath, [CLI, "serve", "--config", config], {
    env: { PATH: process.env.PATH, ...env },
    stdio: ["ignore", "inherit", "pipe"],
  });
  const log = [];
  const exited = once(child, "exit");
  createInterface({ input: child.stderr }).on("line", (line) => {
    if (line.startsWith("{")) log.push(JSON.parse(line));
    if (!line.startsWith("{") || process.env.LAB_LOG) console.error(line);
  });
  return {
    pid: child.pid,
    log,
    signal: (name) => child.kill(name),
    async stop() {
      child.kill("SIGCONT");
      child.kill("SIGTERM");
      await exited;
    },
  };
}

export const slackEnv = (slack) => ({
  SLACK_BOT_TOKEN: slack.botToken,
  SLACK_APP_TOKEN: slack.appToken,
  SLACK_API_URL: slack.apiUrl,
});
