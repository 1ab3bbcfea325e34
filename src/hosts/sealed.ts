import { z } from "zod";
import { MINUTE } from "../runtime/clock.ts";
import { type Script, sh } from "../runtime/shell.ts";
import type { Query } from "./host.ts";

/** Ends the making of a directory: its SHA256SUMS appears, whole, only once everything in it is there. */
export const seal = (directory: string): Script => sh`
(cd ${directory} && find . -type f ! -name 'SHA256SUMS*' -print0 | xargs -0r sha256sum >SHA256SUMS.new && mv SHA256SUMS.new SHA256SUMS)`;

/** Fails unless the directory was sealed and is unchanged. */
export const checkSeal = (directory: string): Script => sh`(cd ${directory} && sha256sum --quiet -c SHA256SUMS)`;

/** What is wrong with the first of these directories that is missing or damaged. */
export const damage = (directories: readonly string[]): Query<string | undefined> => ({
  kind: "damage",
  params: { directories },
  // A snapshot can be gigabytes.
  timeoutMs: 15 * MINUTE,
  script: sh`
for directory in ${directories}; do
  said=$(cd "$directory" 2>&1 && sha256sum --quiet -c SHA256SUMS 2>&1) || { field damage "$directory is missing or damaged: $said"; break; }
done`,
  schema: z.object({ damage: z.string().optional() }).transform((fields) => fields.damage),
});
