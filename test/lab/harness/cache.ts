import { createHash } from "node:crypto";
import { createReadStream, existsSync, readFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { put } from "./commands.ts";
import { CACHE, harnessFile } from "./layout.ts";

export const sha256 = (text: string) => createHash("sha256").update(text).digest("hex");

export async function sha256OfFile(path: string): Promise<string> {
  const hash = createHash("sha256");
  await pipeline(createReadStream(path, { highWaterMark: 2 ** 20 }), hash);
  return hash.digest("hex");
}

/** The text of a harness file, as an input of what it builds. */
export const source = (name: string) => readFileSync(harnessFile(name), "utf8");

/** Builds a part unless it was last built, to the end, from the same inputs. Resolves to the inputs' fingerprint. */
export async function cached(part: string, inputs: readonly string[], build: () => Promise<unknown>): Promise<string> {
  const stamp = join(CACHE, "built", encodeURIComponent(part));
  const fingerprint = sha256(JSON.stringify(inputs));
  if (existsSync(stamp) && readFileSync(stamp, "utf8") === fingerprint) return fingerprint;
  await rm(stamp, { force: true });
  await build();
  await put(stamp, fingerprint);
  return fingerprint;
}
