import { readdirSync, readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { diagnose } from "../../src/diagnosis/diagnose.ts";
import { RULES } from "../../src/diagnosis/rules/index.ts";

const read = (path) => readFileSync(new URL(path, import.meta.url), "utf8");

const samples = readdirSync(new URL("samples", import.meta.url))
  .filter((name) => name.endsWith(".json"))
  .map((name) => ({ name, ...JSON.parse(read(`samples/${name}`)) }));

const wordings = read("wordings.txt")
  .split(/^== /m)
  .slice(1)
  .flatMap((section) => {
    const [kind] = section.split("\n", 1);
    const logs = section.slice(kind.length).trim().split("\n\n");
    return logs.map((log, index) => ({ name: `${kind} ${index + 1}`, kind, log }));
  });

const eachLine = (change) => (log) => log.split("\n").map(change).join("\n");
const FORMS = {
  "as it is": (log) => log,
  "with CRLF": (log) => log.replaceAll("\n", "\r\n"),
  "in colour": (log) => log.replace(/\w+/g, "\x1b[1;31m$&\x1b[0m"),
  "in a container's JSON log": eachLine((line) => JSON.stringify({ log: `${line}\n`, stream: "stderr" })),
  "inside Ansible's output": (log) =>
    `fatal: [cp-1]: FAILED! => {"changed": true, "stderr": ${JSON.stringify(`\n${log}\n`)}}`,
  "saved as UTF-16": (log) => Buffer.from(log, "utf16le").toString(),
};

describe.each([...samples, ...wordings])("$name", ({ kind, log }) => {
  test(kind === "none" ? "gives no cause in any form" : "is named first in every form", () => {
    for (const [form, change] of Object.entries(FORMS)) {
      expect(diagnose(change(log)).causes[0]?.kind ?? "none", form).toBe(kind);
    }
  });
});

test("every kind has one rule and an example", () => {
  const kinds = new Set([...samples, ...wordings].map(({ kind }) => kind));
  expect([...RULES.map(({ kind }) => kind), "none"].sort()).toEqual([...kinds].sort());
});

test("rules explain only kinds that exist", () => {
  expect(RULES.map(({ kind }) => kind)).toEqual(expect.arrayContaining(RULES.flatMap((rule) => rule.explains ?? [])));
});
