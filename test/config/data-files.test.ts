import { dirname } from "node:path";
import { expect, test } from "vitest";
import { parseConfig } from "../../src/config/load.ts";
import { printConfig } from "../../src/config/print.ts";
import { dataFile } from "../checks/route-subject.ts";
import { MINIMAL, parse, withLines } from "./sample.ts";

const addon = (row) => `addons:\n  Mesh:\n    images: [acme/mesh]\n    releases:\n      - { ${row} }\n`;
const bad = (line) =>
  `badReleases:\n  - distribution: any\n    versions: [1.30.10]\n    problem: It hangs.\n    source: ours\n    ${line}\n`;

test.each([
  [
    addon("versions: 2, testedUpto: 1.30, source: a"),
    ':5: addons.Mesh.releases[0].testedUpto: Unknown key. Did you mean "testedUpTo"?',
  ],
  [
    addon("versions: newest, testedUpTo: 1.30, source: a"),
    ':5: addons.Mesh.releases[0].versions: "newest" is not a version',
  ],
  [addon("versions: 2, testedUpTo: 1.30"), ":5: addons.Mesh.releases[0].source: This is missing"],
  [addon("versions: 2, source: a"), ":5: addons.Mesh.releases[0]: This needs testedUpTo, breaksOn or both."],
  [
    addon("versions: 2, testedUpTo: 1.30, breaksOn: 1.30, source: a"),
    ":5: addons.Mesh.releases[0].breaksOn: This must be later",
  ],
  [addon("versions: 2, breaksOn: 1.30, source: a").replace("mesh]", "mesh:2]"), ":3: addons.Mesh.images[0]: "],
  [bad("fixedIn: 1.30.9"), ":6: badReleases[0].fixedIn: This must be later"],
  [bad("fixedIn: 1.31"), ':6: badReleases[0].fixedIn: "1.31" is not a Kubernetes release'],
  [bad("when: { workload: Job }"), ":6: badReleases[0].when.workload: "],
  ["addons:\n\tMesh:\n", ":2: This line is indented with a tab."],
])("a fault in a data file has its file, line and key: %#", (text, message) => {
  const path = dataFile(text);
  expect(() => parse(withLines(`dataFiles: [${path}]`))).toThrow(path + message);
});

test.each([
  [(path) => `${path}.gone`, /Could not read .*ENOENT/],
  [dirname, /is not a file/],
  [() => dataFile("#".repeat(2 ** 20 + 1)), /over the limit of 1 MiB/],
])("a file that cannot be read is a fault of the line that names it: %#", (name, problem) => {
  const load = () => parse(withLines(`dataFiles: ${name(dataFile(""))}`));
  expect(load).toThrow("upkeel.yaml:7: clusters.prod.dataFiles[0]: ");
  expect(load).toThrow(problem);
});

test("a cluster has its own files and then the shared ones, each once, and prints their paths", () => {
  const [shared, own] = [dataFile(bad("fixedIn: 1.30.11")), dataFile("")];
  const origin = { file: `${dirname(shared)}/upkeel.yaml`, home: "/home/ops" };
  const config = parseConfig(`dataFiles: ours.yaml\n${MINIMAL}    dataFiles: [${own}, ours.yaml]\n`, origin);
  expect(config.clusters.prod.dataFiles).toMatchObject([{ path: own }, { badReleases: [{ fixedIn: "v1.30.11" }] }]);
  expect(printConfig(config).clusters.prod.dataFiles).toEqual([own, shared]);
  expect(parse(JSON.stringify(printConfig(config)))).toEqual(config);
});
