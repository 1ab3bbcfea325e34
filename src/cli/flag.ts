import type { z } from "zod";
import { UpkeelError } from "../runtime/errors.ts";

/** Reads a flag's value as upkeel.yaml would read it. */
export function readFlag<T>(flag: string, schema: z.ZodType<T>, typed: string): T {
  const read = schema.safeParse(typed.trim());
  if (read.success) return read.data;
  throw new UpkeelError("bad-flag", `${flag}: ${read.error.issues[0]?.message}`);
}
