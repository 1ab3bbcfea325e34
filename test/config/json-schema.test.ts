import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Ajv } from "ajv";
import { expect, test } from "vitest";
import { parse as parseYaml } from "yaml";
import { jsonSchema } from "../../src/config/json-schema.ts";
import { printConfig } from "../../src/config/print.ts";
import { EVERY_KEY, MINIMAL, parse, withLines } from "./sample.ts";

const read = (path) => readFileSync(join(import.meta.dirname, "../..", path), "utf8");
const schema = JSON.parse(JSON.stringify(jsonSchema()));
const validate = new Ajv({ allowUnionTypes: true, strictTypes: false }).compile(schema);
const asEditorReads = (text) => parseYaml(text, { merge: true });
const faultsIn = (data) => (validate(data) ? [] : validate.errors);

test("the shipped file is what `upkeel config --schema >deploy/upkeel.schema.json` writes", () => {
  expect(JSON.parse(read("deploy/upkeel.schema.json"))).toEqual(schema);
});

test.each([
  ["the minimal file", MINIMAL],
  ["every key", EVERY_KEY],
  ["what `upkeel config` prints", JSON.stringify(printConfig(parse(EVERY_KEY)))],
  ["the example", read("deploy/upkeel.example.yaml")],
  ["lists without brackets", withLines("hosts: 192.0.2.11", "approvers: U0AAAAAAA, U0BBBBBBB", "selfApprove: yes")],
  ["empty sections, and anchors", `x-a: &a { user: ops }\nssh:\n${withLines("ssh: { <<: *a }", "windows:")}`],
])("it and upkeel both accept %s", (_, text) => {
  expect(() => parse(text)).not.toThrow();
  expect(faultsIn(asEditorReads(text))).toEqual([]);
});

test.each([
  ["a misspelt key", withLines("windws: []")],
  ["a misspelt key in a list's item", withLines("pools: [{ name: a, lables: {} }]")],
  ["no approvers", MINIMAL.replace(/.*approvers.*/, "")],
  ["no slack section", MINIMAL.replace(/^slack.*\n.*\n/, "")],
  ["a name for an ID", withLines("approvers: [operator]")],
  ["a window with no zone", withLines("windows: [{ days: sat, from: '02:00', to: '06:00' }]")],
  ["an unknown distribution", withLines("distribution: kops")],
  ["a number out of range", withLines("keepBackups: 0")],
  ["a list for a value", withLines("drainTimeout: [1m]")],
])("it and upkeel both refuse %s", (_, text) => {
  expect(() => parse(text)).toThrow();
  expect(faultsIn(asEditorReads(text))).not.toEqual([]);
});

const PAGES = ["README.md", ...readdirSync(join(import.meta.dirname, "../../docs")).map((name) => `docs/${name}`)];
const CLUSTER_KEYS = schema.properties.clusters.additionalProperties.properties;

/** A page may show a whole file, or some of its keys, or some of a cluster's. Other YAML has none of these keys. */
const examples = PAGES.filter((page) => page.endsWith(".md"))
  .flatMap((page) => [...read(page).matchAll(/```yaml\n(.*?)```/gs)].map(([, text]) => [page, asEditorReads(text)]))
  .filter(([, data]) => Object.keys(data).some((key) => key in schema.properties || key in CLUSTER_KEYS))
  .filter(([, data]) => !data.groups?.[0]?.rules);

function completed(data) {
  const base = asEditorReads(MINIMAL);
  const file = Object.keys(data).every((key) => key in CLUSTER_KEYS) ? { clusters: { prod: data } } : data;
  const named = [
    ...Object.values(file.groups ?? {}).flat(2),
    ...Object.values(file.clusters ?? {}).map((each) => each.after?.cluster),
  ];
  const clusters = {
    prod: {},
    ...Object.fromEntries(named.filter(Boolean).map((name) => [name, {}])),
    ...file.clusters,
  };
  const whole = Object.entries(clusters).map(([name, own]) => [
    name,
    { ...(own.kubeconfig ? {} : base.clusters.prod), approvers: ["S0CCCCCCC"], ...own },
  ]);
  return { ...base, ...file, clusters: Object.fromEntries(whole) };
}

test.each(examples)("it and upkeel both accept example %# of the docs, in %s", (_, data) => {
  expect(faultsIn(completed(data))).toEqual([]);
  expect(() => parse(JSON.stringify(completed(data)))).not.toThrow();
});
