import { stringify } from "yaml";
import { loadConfig } from "../../config/load.ts";
import { printConfig } from "../../config/print.ts";
import { type Options, report, type Terminal } from "../terminal.ts";

export async function config(terminal: Terminal, options: Options & { schema?: boolean }): Promise<number> {
  if (options.schema) {
    const { jsonSchema } = await import("../../config/json-schema.ts");
    report(terminal, { ...options, json: true }, jsonSchema(), []);
    return 0;
  }
  const printed = printConfig(await loadConfig(options.config, terminal.env));
  report(terminal, options, printed, stringify(printed, { aliasDuplicateObjects: false }).trimEnd().split("\n"));
  return 0;
}
