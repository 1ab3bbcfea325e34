import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { checksPage } from "../../scripts/checks-page.ts";
import { parse, withLines } from "../config/sample.ts";
import { dataFile } from "./route-subject.ts";

const ROOT = join(import.meta.dirname, "../..");
const page = readFileSync(join(ROOT, "docs/checks.md"), "utf8");

/** The first argument of `finding`, and the `id` of an object that goes on to a `severity`. */
const MADE = /\bfinding\(\s*"([\w-]+)"|\bid: [^,"]*"([\w-]+)",\s*severity:/g;

test("docs/checks.md is what `npx tsx scripts/docs.ts` writes", () => {
  expect(page).toBe(checksPage());
});

test("it has every finding that src/ makes", () => {
  const ids = readdirSync(join(ROOT, "src"), { recursive: true })
    .filter((file) => file.endsWith(".ts"))
    .flatMap((file) => [...readFileSync(join(ROOT, "src", file), "utf8").matchAll(MADE)])
    .map(([, called, written]) => called ?? written);
  expect(ids).toEqual(
    expect.arrayContaining(["helm-removed-api", "known-bad-release", "check-not-run", "staging-failed"]),
  );
  expect(ids.filter((id) => !page.includes(`\n| \`${id}\` |`))).toEqual([]);
});

test("its example of a data file loads", () => {
  const [, example] = /```yaml\n([^`]+)```/.exec(page);
  expect(parse(withLines(`dataFiles: ${dataFile(example)}`)).clusters.prod.dataFiles).toMatchObject([
    { addons: { "Our mesh": { images: ["acme/mesh"] } }, badReleases: [{}], removedApis: [{}] },
  ]);
});
