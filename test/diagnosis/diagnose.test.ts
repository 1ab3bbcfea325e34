import { readFileSync } from "node:fs";
import { Readable } from "node:stream";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { diagnose, diagnoseStream } from "../../src/diagnosis/diagnose.ts";
import { causesPage } from "../../src/diagnosis/page.ts";

const kinds = (...lines) => diagnose(lines.flat().join("\n")).causes.map(({ kind }) => kind);
const times = (count, line) => Array.from({ length: count }, (_, index) => line(index));
const at = (second, text) => `Jan 02 ${new Date(second * 1000).toISOString().slice(11, 19)} cp-1 kubelet[7]: ${text}`;

const HASH = "static Pod hash for component kube-apiserver on Node cp-1 did not change after 5m0s";
const GATE = "Error: unrecognized feature gate: Gone";
const NOISE = times(50, (second) => at(second, "dial tcp 192.0.2.1:6443: connect: connection refused"));
const pullFails = (image) => `Failed to pull image "example.com/${image}:1": dial tcp 192.0.2.9:443: i/o timeout`;

describe("ranking", () => {
  test("puts the cause before its symptom, wherever it stands", () => {
    const crash = ["--- kube-apiserver", "Error: unknown flag: --made-up"];
    const expected = ["removed-apiserver-flag", "static-pod-hash-unchanged"];
    expect(kinds(HASH, NOISE, crash)).toEqual(expected);
    expect(kinds(crash, NOISE, HASH)).toEqual(expected);
  });

  test("blames a stalled control plane on its own image, not on an application's", () => {
    expect(kinds(HASH, pullFails("kube-apiserver"))).toEqual([
      "image-registry-unreachable",
      "static-pod-hash-unchanged",
    ]);
    expect(kinds(HASH, pullFails("shop"))).toEqual(["static-pod-hash-unchanged"]);
  });

  test("puts a dead runtime before the stall that it causes", () => {
    expect(kinds(HASH, "Ready False container runtime is down")[0]).toBe("container-runtime-down");
  });

  test.each([
    "etcdserver: no leader",
    "cni plugin not initialized",
    "services have not yet been read at least once",
    'failed calling webhook "a.example.com": EOF',
    "dial unix /run/containerd/containerd.sock: connect: connection refused",
  ])("takes %s for noise unless it lasts", (complaint) => {
    const burst = (start, seconds) => times(seconds / 10, (index) => at(start + index * 10, complaint));
    expect(kinds(burst(0, 60), NOISE, burst(600, 60), NOISE)).toEqual([]);
    expect(kinds(burst(0, 300), NOISE)).toHaveLength(1);
  });
});

describe("a cause", () => {
  test.each([
    [GATE, "(gate Gone)"],
    [pullFails("etcd"), "(image example.com/etcd:1)"],
    ["Gave up waiting: default/web-1 is held by PodDisruptionBudget default/web (0 allowed)", "default/web)"],
    ["kubelet: FAILED\nsha256sum: WARNING: 1 computed checksum did NOT match", "(file kubelet)"],
  ])("names what %s is about", (log, name) => {
    expect(diagnose(log).causes[0].summary).toContain(name);
  });

  test("folds repeats and shows at most ten lines", () => {
    expect(diagnose(times(99, (second) => at(second, GATE)).join("\n")).causes[0].evidence).toHaveLength(1);
    expect(diagnose(times(99, (index) => GATE + "x".repeat(index)).join("\n")).causes[0].evidence).toHaveLength(10);
  });

  test("cuts a long line around the match, without its secrets", () => {
    const [line] = diagnose(`${"word ".repeat(9000)}password=s3cr3t ${GATE} ${"word ".repeat(9000)}`).causes[0]
      .evidence;
    expect(line).toContain(`password=[redacted] ${GATE}`);
    expect(line.length).toBeLessThan(310);
  });

  test.each([
    `password=${"s3cr3t".repeat(900)} ${GATE}`,
    `{"cmd": ["k3s", "--token", "s3cr3t-s3cr3t-s3cr3t-s3cr3t"], "stderr": "${GATE}"} `,
  ])("shows no secret that reading by lines could part from its name (%#)", (log) => {
    const diagnosis = diagnose(log);
    expect(diagnosis.causes).toHaveLength(1);
    expect(JSON.stringify(diagnosis)).not.toContain("s3cr3t");
  });
});

describe("with no cause", () => {
  test("shows the fatal line and the last errors, repeats folded", () => {
    const log = ["panic: something new", ...times(900, (second) => at(second, "error: a")), "Failed to do b", "bye"];
    expect(diagnose(log.join("\n"))).toEqual({
      causes: [],
      likeliest: ["panic: something new", at(899, "error: a"), "Failed to do b"],
    });
  });

  test("shows where a log without errors stops, but no key", () => {
    const log = "starting\n-----BEGIN EC PRIVATE KEY-----\nMHcCAQEE\n-----END EC PRIVATE KEY-----\nwaiting\nwaiting\n";
    expect(diagnose(log).likeliest).toEqual(["starting", "[redacted]", "waiting"]);
  });

  test("shows nothing of an empty log", () => {
    expect(diagnose("")).toEqual({ causes: [], likeliest: [] });
  });
});

describe("a stream", () => {
  test("gives the same answer however it is cut", async () => {
    const property = fc.asyncProperty(fc.nat(40_000), fc.integer({ min: 7, max: 40_000 }), async (padding, size) => {
      const text = `${"é fine\r\n".repeat(padding / 8)}\x1b[31m${GATE}\x1b[0m\r\n${"fine\n".repeat(4000)}${HASH}`;
      const bytes = Buffer.from(text);
      const chunks = times(Math.ceil(bytes.length / size), (index) => bytes.subarray(index * size, (index + 1) * size));
      const diagnosis = await diagnoseStream(Readable.from(chunks, { objectMode: false }));
      expect(diagnosis.causes.map(({ evidence }) => evidence)).toEqual([[GATE], [HASH]]);
      expect(diagnosis).toEqual(diagnose(text));
    });
    await fc.assert(property, { seed: 1, numRuns: 40 });
  });

  test.each([
    ["binary junk", Buffer.from(times(65_536, (index) => (index * index * 31 + (index >> 3)) % 256))],
    ["an endless line", Buffer.alloc(65_536, "a")],
    ["an endless line of near misses", Buffer.alloc(65_536, 'failed to pull image \\" template: ')],
    ["backslashes", Buffer.alloc(65_536, "\\")],
  ])("finds the cause after %s", async (_, chunk) => {
    const { causes } = await diagnoseStream(Readable.from([...times(16, () => chunk), Buffer.from(` ${GATE}`)]));
    expect(causes.map(({ kind }) => kind)).toEqual(["removed-feature-gate"]);
  });
});

test("docs/causes.md is what `npx tsx scripts/docs.ts` writes", () => {
  expect(readFileSync(new URL("../../docs/causes.md", import.meta.url), "utf8")).toBe(causesPage());
});
