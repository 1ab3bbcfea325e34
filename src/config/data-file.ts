import { readFileSync, statSync } from "node:fs";
import { messageOf } from "../runtime/errors.ts";
import { dataSchema, type Tables } from "./data-schema.ts";
import { firstFault, MAX_BYTES, readDocument, withoutExtensions } from "./document.ts";
import { Problem } from "./shapes.ts";

export interface DataFile extends Tables {
  path: string;
}

function readText(path: string): string | Problem {
  try {
    const stats = statSync(path);
    if (!stats.isFile()) return new Problem(`${path} is not a file.`);
    return stats.size > MAX_BYTES ? new Problem(`${path} is over the limit of 1 MiB.`) : readFileSync(path, "utf8");
  } catch (error) {
    return new Problem(`Could not read ${path}: ${messageOf(error)}.`);
  }
}

/** A file that cannot be read is a problem of the line that names it. A fault inside it is thrown, with its own line. */
export function readDataFile(path: string): DataFile | Problem {
  const text = readText(path);
  if (text instanceof Problem) return text;
  const document = readDocument(text, path);
  const parsed = dataSchema.safeParse(withoutExtensions(document.data));
  if (!parsed.success) throw firstFault(parsed.error.issues, document, path);
  return { path, ...parsed.data };
}
