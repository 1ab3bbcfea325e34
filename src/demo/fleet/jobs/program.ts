import type { z } from "zod";
import type { Job } from "../../../hosts/host.ts";
import type { Directory, Machine } from "../machine.ts";
import type { World } from "../world.ts";

export interface Shell {
  world: World;
  machine: Machine;
  say(line: string): void;
}

/** A job at work. It yields the milliseconds that pass before it goes on, and a reboot can end it at any yield. */
export type Steps = Generator<number, void>;

export type Program = (shell: Shell, params: Job["params"]) => Steps;

/** Ends a job with status 1, and its message as the last line of its output. */
export class Exit extends Error {}

export const program =
  <T>(schema: z.ZodType<T>, steps: (shell: Shell, params: T) => Steps): Program =>
  (shell, params) =>
    steps(shell, schema.parse(params));

const holding = <Holds extends Directory["holds"]>(
  found: Directory | undefined,
  holds: Holds,
): found is Directory & { holds: Holds } => found?.holds === holds;

export function sealed<Holds extends Directory["holds"]>(machine: Machine, path: string, holds: Holds) {
  const found = machine.directories.get(path);
  if (holding(found, holds)) return found;
  throw new Exit(`cd: ${path}: No such file or directory`);
}
