import { createReadStream } from "node:fs";
import { pipeline } from "node:stream";
import { createGunzip } from "node:zlib";
import { diagnoseStream } from "../../diagnosis/diagnose.ts";
import { messageOf, UpkeelError } from "../../runtime/errors.ts";
import { type Options, report, type Terminal } from "../terminal.ts";

const quoted = (lines: readonly string[]): string[] => lines.map((line) => `  | ${line}`);

export async function diagnose(terminal: Terminal, options: Options, file: string): Promise<number> {
  const source = file === "-" ? terminal.stdin : createReadStream(file);
  // An error reaches the reader through the last stream, so the callback has nothing to do.
  const input = file.endsWith(".gz") ? pipeline(source, createGunzip(), () => {}) : source;
  const { causes, likeliest } = await diagnoseStream(input).catch((error) => {
    throw new UpkeelError("unreadable-log", `Could not read ${file}: ${messageOf(error)}.`);
  });
  const lines = causes.length
    ? causes.flatMap(({ kind, summary, evidence, fix }) => [
        `${kind}: ${summary}`,
        ...quoted(evidence),
        `  Fix: ${fix}`,
      ])
    : [`No known cause was found.${likeliest.length ? " The most telling lines:" : ""}`, ...quoted(likeliest)];
  report(terminal, options, { causes }, lines);
  return 0;
}
