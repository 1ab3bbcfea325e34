import { parseConfig } from "../../src/config/load.ts";

export const parse = (text: string) => parseConfig(text, { file: "/etc/upkeel/upkeel.yaml", home: "/home/ops" });

export const MINIMAL = `slack:
  channel: C0123456789
clusters:
  prod:
    hosts: [192.0.2.11]
    approvers: [U0AAAAAAA, U0BBBBBBB]
`;

/** The minimal file, with these lines as the cluster's from line 7. A line for a key it has replaces that key. */
export function withLines(...lines: string[]): string {
  const keys = lines.map((line) => line.split(":")[0]);
  const base = MINIMAL.replace(/^ {4}(\w+):.*/gm, (line, key) => (keys.includes(key) ? "" : line));
  return base + lines.map((line) => `    ${line}\n`).join("");
}
