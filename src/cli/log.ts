import { z } from "zod";
import { UpkeelError } from "../runtime/errors.ts";
import { createLog, type Log } from "../runtime/log.ts";
import type { Terminal } from "./terminal.ts";

const level = z.enum(["trace", "debug", "info", "warn", "error", "fatal", "silent"]);

export function logOf({ env, stderr }: Terminal, usualLevel: string): Log {
  const wanted = level.safeParse(env.LOG_LEVEL?.trim().toLowerCase() || usualLevel);
  if (wanted.success) return createLog(wanted.data, stderr);
  throw new UpkeelError("bad-log-level", `LOG_LEVEL must be one of ${level.options.join(", ")}.`);
}
