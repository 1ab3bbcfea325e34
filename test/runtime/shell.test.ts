import { execFileSync } from "node:child_process";
import fc from "fast-check";
import { expect, test } from "vitest";
import { lines, sh } from "../../src/runtime/shell.ts";

const SPECIAL = [..."'\"`$\\ \t\n\r;&|<>(){}[]*?~#!=%,-é", "$(echo x)", "$HOME", "{a,b}", "{1..3}", "\u00a0"];
const unit = fc.oneof(fc.constantFrom(...SPECIAL), fc.string({ unit: "binary", minLength: 1, maxLength: 1 }));
// No argument of any program can hold a NUL.
const words = fc.sample(
  fc.string({ unit }).filter((word) => !word.includes("\0")),
  { seed: 1, numRuns: 2000 },
);
const all = ["", ...SPECIAL, ...words];

const printed = (script) => execFileSync("bash", { input: script.text, encoding: "utf8" }).split("\0").slice(0, -1);

test("any string is one literal word in bash", () => {
  expect(printed(lines(all.map((word) => sh`set -- ${word}; printf '%s\0' "$#" "$1"`)))).toEqual(
    all.flatMap((word) => ["1", word]),
  );
});

test("a list is one word for each item", () => {
  expect(printed(sh`printf '%s\0' ${all}`)).toEqual(all);
});

test("a string is literal as a variable's value, and through a nested shell", () => {
  const inner = lines(all.slice(0, 300).map((word) => sh`v=${word}; printf '%s\0' "$v"`));
  expect(printed(sh`bash -c ${inner.text}`)).toEqual(all.slice(0, 300));
});
