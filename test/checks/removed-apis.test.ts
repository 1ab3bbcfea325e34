import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { helmReleases } from "../../src/checks/helm-releases.ts";
import { removedApis } from "../../src/checks/removed-apis.ts";
import { inspect, named, server, silent, verdicts } from "./route-subject.ts";

const FLOW = "flowcontrol.apiserver.k8s.io";
const TO_29 = { from: "v1.28.9", hops: ["v1.29.6"] };

const calls = (verb, version = "v1beta2", count = "1.2e+06") =>
  `apiserver_request_total{code="200",component="apiserver",dry_run="",group="${FLOW}",resource="flowschemas",scope="cluster",subresource="",verb="${verb}",version="${version}"} ${count}`;
const gauge = (release, version = "v1beta2") =>
  `apiserver_requested_deprecated_apis{group="${FLOW}",removed_release="${release}",resource="flowschemas",subresource="",version="${version}"} 1`;
const metrics = (...lines) => ({
  "/metrics": `# HELP apiserver_requested_deprecated_apis [STABLE] Gauge\n${calls("PUT", "v1")}\n${lines.join("\n")}\n`,
});

describe("the API servers' metrics", () => {
  test.each([
    ["a write", [calls("LIST"), calls("APPLY"), gauge("1.29")], ["blocker removed-api-in-use"]],
    ["listing and watching", [calls("LIST"), calls("WATCH"), gauge("1.29")], ["warning removed-api-in-use"]],
    ["a removal after the target", [calls("PUT"), gauge("1.32")], []],
    ["a removal in 1.290", [calls("PUT"), gauge("1.290")], []],
    ["a deprecation with no removal", [calls("PUT"), gauge("")], []],
  ])("%s", async (_, lines, expected) => {
    expect(verdicts(await inspect(removedApis, { ...TO_29, paths: metrics(...lines) }))).toEqual(expected);
  });

  test("each server counts, and one that does not answer or has no metrics is named", async () => {
    const servers = {
      cp1: server("v1.28.9", metrics(calls("LIST"), gauge("1.29"))),
      cp2: silent,
      cp3: server("v1.28.9", metrics(calls("POST"), gauge("1.29"))),
      cp4: server("v1.28.9", { "/metrics": "<html>Sign in</html>" }),
    };
    expect(await inspect(removedApis, { ...TO_29, servers })).toMatchObject([
      {
        summary: expect.stringContaining(`${FLOW}/v1beta2 flowschemas (gone in 1.29)`),
        acceptable: [`removed-api-in-use ${FLOW}/v1beta2 flowschemas`],
      },
      { id: "check-not-run", summary: expect.stringContaining("on cp2") },
      { id: "check-not-run", summary: expect.stringContaining("on cp4") },
    ]);
  });

  test("with no server of its own, the cluster's API is asked", async () => {
    const found = await inspect(removedApis, { ...TO_29, servers: {}, paths: metrics(calls("PUT"), gauge("1.29")) });
    expect(verdicts(found)).toEqual(["blocker removed-api-in-use"]);
  });
});

const FLOW_SCHEMA = `apiVersion: ${FLOW}/v1beta2\nkind: FlowSchema\nmetadata:\n  name: web-flow\n`;
const SECRET = "apiVersion: v1\nkind: Secret\nmetadata:\n  name: db\nstringData:\n  password: hunter2\n";
const pack = (manifest) => gzipSync(JSON.stringify({ name: "web", config: { password: "hunter2" }, manifest }));
const base64 = (data) => Buffer.from(data).toString("base64");

const configMap = (bytes, { name = "web", version = 3, status = "deployed" } = {}) => ({
  metadata: named("shop", `sh.helm.release.v1.${name}.v${version}`, {
    labels: { name, owner: "helm", status, version: String(version) },
  }),
  data: { release: base64(bytes) },
});
const secret = (bytes, labels?) => ({ ...configMap(base64(bytes), labels), type: "helm.sh/release.v1" });
const stored = (secrets, configmaps = []) => ({ "/api/v1/secrets": secrets, "/api/v1/configmaps": configmaps });
const helm = (paths) => inspect(helmReleases, { ...TO_29, paths });

describe("stored Helm releases", () => {
  const indented = FLOW_SCHEMA.replace(/^/gm, "    ");
  test.each([
    ["among other documents", `---\n# Source: a.yaml\n${SECRET}---\n# Source: b.yaml\n${FLOW_SCHEMA}`, true],
    ["with CRLF and quotes", FLOW_SCHEMA.replace(/: (.*)\n/g, ': "$1"\r\n'), true],
    ["as JSON", `{"kind":"FlowSchema","apiVersion":"${FLOW}/v1beta2","metadata":{"name":"web-flow"}}`, true],
    ["in a List", `apiVersion: v1\nkind: List\nitems:\n  -\n${indented}`, true],
    ["only quoted in a ConfigMap", `apiVersion: v1\nkind: ConfigMap\ndata:\n  example: |\n${indented}`, false],
    ["removed after the target", FLOW_SCHEMA.replace("v1beta2", "v1beta3"), false],
    ["removed before this run", "apiVersion: batch/v1beta1\nkind: CronJob\n", false],
    ["of a kind that stays", FLOW_SCHEMA.replace("FlowSchema", "Other"), false],
  ])("an object %s", async (_, manifest, blocks) => {
    const found = await helm(stored([secret(pack(manifest))]));
    expect(found).toMatchObject(
      blocks
        ? [
            {
              summary: expect.stringContaining(`shop/web (${FLOW}/v1beta2 FlowSchema web-flow, gone in 1.29)`),
              acceptable: ["helm-removed-api shop/web"],
            },
          ]
        : [],
    );
    expect(JSON.stringify(found)).not.toContain("hunter2");
  });

  test("only the last deployed revision counts", async () => {
    const revisions = [
      secret(pack(SECRET), { version: 10 }),
      secret(pack(FLOW_SCHEMA), { version: 11, status: "failed" }),
      secret(pack(FLOW_SCHEMA), { version: 9 }),
    ];
    expect(await helm(stored(revisions))).toEqual([]);
  });

  test("they are read in small pages, to the last", async () => {
    const others = Array.from({ length: 45 }, (_, n) => secret(pack(SECRET), { name: `app${n}` }));
    const api = server("v1.28.9", stored([...others, secret(pack(FLOW_SCHEMA))]));
    expect(verdicts(await inspect(helmReleases, { ...TO_29, api }))).toEqual(["blocker helm-removed-api"]);
    expect(api.requests.filter(({ path }) => path.endsWith("secrets"))).toHaveLength(3);
  });

  test("ConfigMaps are read although Secrets are refused", async () => {
    const found = await helm(stored(403, [configMap(pack(FLOW_SCHEMA))]));
    expect(verdicts(found)).toEqual(["blocker helm-removed-api", "warning check-not-run"]);
  });

  test.each([
    ["not in Helm's format", () => gzipSync('{"password": hunter2')],
    ["not in Helm's format", () => pack(FLOW_SCHEMA).subarray(0, 40)],
    ["over 32 MiB unpacked", () => gzipSync(Buffer.alloc(33 * 2 ** 20), { level: 1 })],
  ])("one that is %s is named, and the others are still judged", async (why, bytes) => {
    const found = await helm(stored([secret(bytes(), { name: "odd" }), secret(pack(FLOW_SCHEMA))]));
    expect(found).toMatchObject([
      { id: "helm-removed-api" },
      { summary: `Could not check Helm releases for removed APIs: shop/odd is ${why}.` },
    ]);
  });
});

describe("which minors count", () => {
  const paths = { ...stored([secret(pack(FLOW_SCHEMA))]), ...metrics(calls("PUT"), gauge("1.29")) };
  test.each([
    ["a hop on the way", "v1.27.3", ["v1.28.9", "v1.29.6", "v1.30.3"], ["v1.27.3"], true],
    ["a patch", "v1.29.1", ["v1.29.6"], ["v1.29.1"], false],
    ["a patch, with kubelets a minor behind", "v1.28.9", ["v1.29.6"], ["v1.29.1"], false],
    ["kubelets only", "v1.28.9", [], ["v1.29.6"], false],
    ["a half-made hop", "v1.28.9", ["v1.29.6", "v1.30.3"], ["v1.29.6", "v1.28.9"], true],
    ["a hop that this run has made", "v1.28.9", ["v1.29.6", "v1.30.3"], ["v1.29.6", "v1.29.6"], false],
    ["a silent server beside an old kubelet", "v1.28.9", ["v1.29.6"], ["v1.29.6", undefined], true],
  ])("%s", async (_, from, hops, versions, counts) => {
    const servers = Object.fromEntries(versions.map((one, n) => [`cp${n}`, one ? server(one, paths) : silent]));
    const cluster = {
      from,
      hops,
      to: hops.at(-1) ?? versions[0],
      servers,
      paths,
      nodes: [{ name: "cp1", version: from }],
    };
    for (const check of [removedApis, helmReleases]) {
      expect((await inspect(check, cluster)).some(({ severity }) => severity === "blocker")).toBe(counts);
    }
  });
});
