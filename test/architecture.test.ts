import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";

const SRC = join(import.meta.dirname, "../src");

/** A folder may import from those after it. */
const LAYERS = `cli demo slack runs store inspect distros steps engine checks diagnosis planning hosts kube ssh facts
  config windows runtime`.split(/\s+/);

const folderOf = (file) => file.split("/")[0];

/** Static, dynamic and type-only imports alike. */
const imports = readdirSync(SRC, { recursive: true })
  .filter((file) => file.endsWith(".ts"))
  .flatMap((file) =>
    [...readFileSync(join(SRC, file), "utf8").matchAll(/\b(?:from|import)[\s(]*"(\.[^"]+)"/g)].map(([, path]) => ({
      file,
      target: join(dirname(file), path),
    })),
  );

test("every folder of src/ has its place in the order", () => {
  expect([...new Set(imports.map(({ file }) => folderOf(file)))].sort()).toEqual(LAYERS.toSorted());
});

test("imports point only down the order", () => {
  const rank = (file) => LAYERS.indexOf(folderOf(file));
  const upward = imports.filter(({ file, target }) => rank(target) < rank(file));
  expect(upward.map(({ file, target }) => `${file} imports ${target}`)).toEqual([]);
});
