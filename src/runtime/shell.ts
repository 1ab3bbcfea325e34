import { quote } from "shlex";

/** Shell text in which every value has been quoted. Only `sh` makes one. */
class Script {
  constructor(readonly text: string) {}
}

export type { Script };

type Value = string | number | Script | readonly (string | Script)[];

function render(value: Value): string {
  if (value instanceof Script) return value.text;
  if (typeof value === "object") return value.map(render).join(" ");
  return quote(String(value));
}

/** Strings and numbers become one word each, arrays a list of words, and scripts are spliced in as they are. */
export function sh(parts: TemplateStringsArray, ...values: Value[]): Script {
  // Backslashes stay as typed, except the two that a template needs: before `${` and before a backtick.
  const raw = parts.raw.map((part) => part.replace(/\\(\$\{|`)/g, "$1"));
  return new Script(String.raw({ raw }, ...values.map(render)));
}

/** One script after another. */
export const lines = (scripts: readonly Script[]): Script => new Script(scripts.map(render).join("\n"));
