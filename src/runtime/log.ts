import { type DestinationStream, type Logger, pino } from "pino";
import { redact } from "./redact.ts";

export type Log = Logger;

export function createLog(level: string, destination: DestinationStream = process.stderr): Log {
  return pino({ level, hooks: { streamWrite: redact } }, destination);
}
