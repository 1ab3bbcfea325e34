import { mkdirSync, renameSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { liveConfig } from "../../src/config/live.ts";
import { systemClock } from "../../src/runtime/clock.ts";
import { createLog } from "../../src/runtime/log.ts";
import { scratch } from "../ssh/server.ts";
import { MINIMAL, withLines } from "./sample.ts";

const WINDOW = "windows: [{ days: sat, from: '02:00', to: '06:00', zone: UTC }]";

async function running(text = MINIMAL, directory = scratch()) {
  const file = join(directory, "upkeel.yaml");
  writeFileSync(file, text);
  const logged = [];
  const log = createLog("info", { write: (line) => logged.push(JSON.parse(line).msg) });
  const live = await liveConfig({ file, env: {}, clock: systemClock, log });
  const settle = () => live.look().then(live.look);
  await settle();
  return { ...live, file, directory, logged, settle };
}

test("a change is taken up into the same object, once the file has held still", async () => {
  const { config, file, look, logged } = await running(withLines(WINDOW));
  // What an editor has written so far is valid, and has no windows.
  writeFileSync(file, MINIMAL);
  await look();
  writeFileSync(file, withLines(WINDOW, "approvals: 2"));
  await look();
  expect(config.clusters.prod).toMatchObject({ approvals: 1, windows: [{ from: "02:00" }] });
  await look();
  expect(config.clusters.prod).toMatchObject({ approvals: 2, windows: [{ from: "02:00" }] });
  expect(logged).toEqual([`took up ${file}`]);
});

test.each([
  ["misspelt", (file) => writeFileSync(file, withLines("windws: []")), /upkeel.yaml:7: .*Did you mean "windows"/],
  ["emptied", (file) => writeFileSync(file, ""), /missing or empty/],
  ["removed", (file) => rmSync(file), /There is no file/],
])("a file that was %s leaves the last good config, and is logged once", async (_, spoil, fault) => {
  const { config, state, file, settle, logged } = await running(withLines(WINDOW));
  spoil(file);
  await settle().then(settle);
  expect([config.clusters.prod.windows.length, state.fault]).toEqual([1, expect.stringMatching(fault)]);
  expect(logged).toEqual([`keeping the last good configuration: ${state.fault}`]);
  writeFileSync(file, MINIMAL);
  await settle();
  expect([config.clusters.prod.windows, state.fault]).toEqual([[], undefined]);
});

test("a data file counts too, also one that arrives after the line that names it", async () => {
  const { state, file, directory, settle } = await running();
  writeFileSync(file, withLines("dataFiles: own.yaml"));
  await settle();
  expect(state.fault).toContain("Could not read");
  writeFileSync(join(directory, "own.yaml"), "addons: {}");
  await settle().then(settle);
  expect(state.fault).toBeUndefined();
  writeFileSync(join(directory, "own.yaml"), "adons: []");
  await settle();
  expect(state.fault).toContain("own.yaml:1");
});

test("it follows the swap of a link, by which Kubernetes updates a mounted ConfigMap", async () => {
  const directory = scratch();
  const at = (path) => join(directory, path);
  for (const version of ["first", "second"]) mkdirSync(at(version));
  symlinkSync("first", at("..data"));
  symlinkSync("..data/upkeel.yaml", at("upkeel.yaml"));
  const { config, settle } = await running(MINIMAL, directory);
  writeFileSync(at("second/upkeel.yaml"), withLines("approvals: 2"));
  symlinkSync("second", at("..next"));
  renameSync(at("..next"), at("..data"));
  await settle();
  expect(config.clusters.prod.approvals).toBe(2);
});

test("a new address for health and metrics is said to need a restart", async () => {
  const { file, reload, logged } = await running();
  writeFileSync(file, `${MINIMAL}http: { listen: 9000 }`);
  await reload();
  expect(logged[0]).toContain("takes a restart");
});
