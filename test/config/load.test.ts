import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { describe, expect, test } from "vitest";
import { stringify } from "yaml";
import { findCluster } from "../../src/config/find-cluster.ts";
import { loadConfig } from "../../src/config/load.ts";
import { printConfig } from "../../src/config/print.ts";
import { EVERY_KEY, MINIMAL, parse, withLines } from "./sample.ts";

const EXAMPLE = fileURLToPath(new URL("../../deploy/upkeel.example.yaml", import.meta.url));
const example = readFileSync(EXAMPLE, "utf8");

test("a minimal file gets every default", () => {
  expect(parse(MINIMAL)).toEqual({
    slack: { channel: "C0123456789", command: "/upgrade" },
    http: {},
    groups: {},
    clusters: {
      prod: {
        name: "prod",
        channel: "C0123456789",
        hosts: [{ host: "192.0.2.11" }],
        ssh: { knownHosts: "/home/ops/.ssh/known_hosts", transport: "ssh2" },
        nodes: {},
        approvers: ["U0AAAAAAA", "U0BBBBBBB"],
        approvals: 1,
        selfApprove: false,
        breakGlass: true,
        windows: [],
        releases: { url: "https://dl.k8s.io/release" },
        maxUnavailable: { percent: 20 },
        drainTimeoutMs: 600_000,
        deleteBarePods: false,
        keepBackups: 3,
        etcdHosts: [],
        dataFiles: [],
        freezes: [],
        notify: [],
        nudgeAfterMs: 7_200_000,
        remindBeforeMs: 1_800_000,
        pools: [],
        canary: { confirm: false },
        skipLabel: "upkeel/skip",
        drain: "always",
        hooks: { beforeRun: [], beforeNode: [], whileDrained: [], afterNode: [], afterRun: [] },
      },
    },
  });
});

test("the example file loads", async () => {
  const { clusters } = await loadConfig(EXAMPLE, { HOME: "/home/ops" });
  expect(Object.keys(clusters)).toEqual(["staging", "prod"]);
  expect(clusters.prod.ssh).toMatchObject({
    identityFile: "/home/ops/.ssh/id_ed25519",
    jump: { user: "ops", host: "bastion.example.com" },
  });
});

test("a missing file and a directory are told apart", async () => {
  await expect(loadConfig(`${EXAMPLE}.gone`, {})).rejects.toMatchObject({ code: "no-config" });
  await expect(loadConfig(fileURLToPath(new URL(".", import.meta.url)), {})).rejects.toThrow(/Could not read.*EISDIR/);
});

test("a cluster overrides shared settings key by key, and an empty key overrides nothing", () => {
  const shared = "breakGlass: no\nssh: { user: ops, port: 2222, jump: bastion }\n";
  const prod = (...lines) => parse(shared + withLines(...lines)).clusters.prod;
  expect(prod("ssh:", "  user:")).toMatchObject({ breakGlass: false, ssh: { user: "ops", jump: { host: "bastion" } } });
  expect(prod("breakGlass: yes", "ssh: { user: root, jump: none }")).toMatchObject({
    breakGlass: true,
    ssh: { user: "root", port: 2222, jump: undefined },
  });
});

describe("YAML as people save it", () => {
  test.each([
    ["a BOM and CRLF", `\uFEFF${example.replaceAll("\n", "\r\n")}`],
    ["no-break spaces", example.replaceAll("  ", "\u00A0\u00A0")],
    ["curly quotes", example.replace(/"(.*?)"/g, "“$1”")],
    ["unquoted times under YAML 1.1", `%YAML 1.1\n---\n${example.replace(/"0?(\d+:00)"/g, "$1")}`],
  ])("%s change nothing", (_, text) => {
    expect(parse(text)).toEqual(parse(example));
  });

  test.each([
    ["hosts: 192.0.2.11", { hosts: [{ host: "192.0.2.11" }] }],
    ["hosts: a, b:22", { hosts: [{ host: "a" }, { host: "b", port: 22 }] }],
    ["hosts: me@corp@a", { hosts: [{ user: "me@corp", host: "a" }] }],
    ["hosts: 2001:db8::1:22", { hosts: [{ host: "2001:db8::1:22" }] }],
    ["hosts: [2001:db8::1]", { hosts: [{ host: "2001:db8::1" }] }],
    ["hosts: ops@[2001:db8::1]:22", { hosts: [{ user: "ops", host: "2001:db8::1", port: 22 }] }],
    ["selfApprove: Yes", { selfApprove: true }],
    ["breakGlass: 'off'", { breakGlass: false }],
    ["windows: # none yet", { windows: [] }],
    ["nodes:", { nodes: {} }],
    ["etcd: ~", { etcdHosts: [] }],
    ["distribution: RKE2", { distribution: "rke2" }],
    ["maxUnavailable: 25 %", { maxUnavailable: { percent: 25 } }],
    ["maxUnavailable: '2'", { maxUnavailable: { nodes: 2 } }],
    ["drainTimeout: 1h 30 min", { drainTimeoutMs: 5_400_000 }],
    ["releases: https://example.com/k8s/", { releases: { url: "https://example.com/k8s" } }],
    ["releases: ../mirror", { releases: { directory: "/etc/mirror" } }],
    ["kubeconfig: ~/.kube/config", { kubeconfig: "/home/ops/.kube/config" }],
    [
      "windows: { days: 'Sun, fri-sat', from: 2:00, to: 24:00, zone: utc }",
      { windows: [{ days: [5, 6, 7], from: "02:00", to: "24:00", zone: "UTC" }] },
    ],
  ])("%s", (line, expected) => {
    const { prod } = parse(withLines(line)).clusters;
    expect(prod).toEqual({ ...parse(MINIMAL).clusters.prod, ...expected });
  });

  test("names that look like numbers, booleans or built-ins stay names", () => {
    const names = ["1.30", "1.3", "no", "constructor"];
    const { clusters } = parse(MINIMAL.replace("prod:", "prod: &p") + names.map((name) => `  ${name}: *p\n`).join(""));
    expect(Object.values(clusters).map(({ name }) => name)).toEqual(["prod", ...names]);
    expect([clusters.toString, clusters.prod.nodes.constructor]).toEqual([undefined, undefined]);
  });

  test("merge keys yield to own keys and to earlier anchors, for 500 clusters", () => {
    const anchors =
      "x-a: &a { keepBackups: 7, approvals: 2 }\nx-b: &b { keepBackups: 8, hosts: h, approvers: S0AAAAAAA }\n";
    const more = Array.from({ length: 499 }, (_, n) => `  c${n}: { approvals: 3, <<: [*a, *b] }\n`).join("");
    const { c498 } = parse(anchors + MINIMAL + more).clusters;
    expect(c498).toMatchObject({ keepBackups: 7, approvals: 3, hosts: [{ host: "h" }] });
  });
});

describe("printConfig", () => {
  test.each([
    ["the minimal file", MINIMAL],
    ["the example", example],
    ["every key", EVERY_KEY.replace("prod", "1.30")],
  ])("of %s loads again to the same config", (_, text) => {
    const config = parse(text);
    expect(parse(stringify(printConfig(config)))).toEqual(config);
    expect(parse(JSON.stringify(printConfig(config)))).toEqual(config);
  });

  test.each(["user:hunter2", "hunter2"])("hides %s in a URL", (credentials) => {
    const config = parse(withLines(`releases: https://${credentials}@example.com/k8s`));
    expect(printConfig(config).clusters.prod.releases).toBe("https://redacted@example.com/k8s");
  });

  test("has no key that the docs leave out", () => {
    const docs = readFileSync(new URL("../../docs/configuration.md", import.meta.url), "utf8");
    const keys = JSON.stringify(printConfig(parse(EVERY_KEY))).match(/(?<=")\w+(?=":)/g);
    const rows = docs.match(/^\| `[^|]*/gm).join();
    expect(keys.filter((key) => !new RegExp(`\\b${key}\``).test(rows) && !rows.includes(`\`${key}.`))).toEqual([
      "prod",
      "w1",
      "first",
      "all",
    ]);
  });
});

describe("findCluster", () => {
  test("ignores case", () => {
    expect(findCluster(parse(example), "PROD").name).toBe("prod");
  });

  test.each(["stagin", "__proto__staging"])("offers the nearest name for %s", (typed) => {
    expect(() => findCluster(parse(example), typed)).toThrow(
      expect.objectContaining({ code: "unknown-cluster", details: { fix: 'Did you mean "staging"?' } }),
    );
  });
});
