import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/** Writes each `NAME.tmpl` under the directories as `NAME`. */
export function render(directories, env, { clear = false } = {}) {
  for (const directory of directories.filter(existsSync)) {
    for (const name of readdirSync(directory, { recursive: true }).filter((file) => file.endsWith(".tmpl"))) {
      const template = join(directory, name);
      const text = readFileSync(template, "utf8").replace(/{{ \.(\w+) }}/g, (_, key) => env[key] ?? "<no value>");
      writeFileSync(template.replace(/\.tmpl$/, ""), text);
      if (clear) rmSync(template);
    }
  }
}
