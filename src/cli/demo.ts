import { UpkeelError } from "../runtime/errors.ts";

export async function runDemo(_options: { port?: number }): Promise<void> {
  throw new UpkeelError("no-demo", "This build of upkeel has no demo.");
}
