import { execFile } from "node:child_process";
import { mkdir, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { formatDuration, MINUTE } from "../../../src/runtime/clock.ts";
import { messageOf, UpkeelError } from "../../../src/runtime/errors.ts";

export type Command = readonly [string, ...string[]];

/** The command's standard output, trimmed. Rejects, with the end of its output, unless it exits with 0. */
export function run([file, ...args]: Command, input = ""): Promise<string> {
  return new Promise((resolve, reject) => {
    const child = execFile(file, args, { timeout: 15 * MINUTE, maxBuffer: 2 ** 28 }, (error, stdout, stderr) => {
      if (!error) return resolve(stdout.trim());
      const output = `${stdout.slice(-2000)}${stderr.slice(-2000)}`;
      const message = `${[file, ...args].join(" ")} ended with ${error.code ?? error.signal}\n${output}`;
      reject(new UpkeelError("lab-command", message, { output }));
    });
    // A command that ends without reading its input is judged by its exit status.
    child.stdin?.on("error", () => {}).end(input);
  });
}

/** Repeats the attempt until it resolves. */
export async function until<T>(what: string, attempt: () => Promise<T>, limit = 3 * MINUTE): Promise<T> {
  const deadline = Date.now() + limit;
  for (;;) {
    try {
      return await attempt();
    } catch (error) {
      if (Date.now() > deadline) {
        throw new UpkeelError("lab-wait", `Waited ${formatDuration(limit)} for ${what}: ${messageOf(error)}`);
      }
      await delay(200);
    }
  }
}

/** Like Promise.all, but nothing is still at work when it rejects, so that a teardown can follow. */
export async function together(tasks: readonly Promise<unknown>[]): Promise<void> {
  await Promise.allSettled(tasks);
  await Promise.all(tasks);
}

export async function put(path: string, content: string): Promise<void> {
  await mkdir(dirname(path), { recursive: true });
  await writeFile(path, content);
}

/** Never descends into something that is still mounted there. */
export const erase = (...paths: string[]) => run(["rm", "-rf", "--one-file-system", "--", ...paths]);
