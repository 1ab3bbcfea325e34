import { generateKeyPairSync } from "node:crypto";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { createLog } from "../../src/runtime/log.ts";
import { redact, redactDeep } from "../../src/runtime/redact.ts";

const HEX = "3f9c".repeat(16);
const PEM = generateKeyPairSync("rsa", { modulusLength: 1024 }).privateKey.export({ type: "pkcs8", format: "pem" });
const PEM_LINES = PEM.trim().split("\n");
const base64url = (value) => Buffer.from(JSON.stringify(value)).toString("base64url");

// The secret, and a text with @@ where it goes.
const SECRETS = [
  ["hunter22", "HTTPS_PROXY=ops:@@@proxy.example.com:3128"],
  ["hunter22", "dsn root:@@@tcp(db:3306)/shop"],
  ["hunter22", "mysql -uroot -p@@ shop"],
  ["hunter22", "<password>@@</password>"],
  ["hunter22", 'password => "@@"'],
  ["abcdef.0123456789abcxyz", "[bootstrap-token] Using @@ for the node"],
  ["abcdef.0123456789abcxyz", "kubeadm join 192.0.2.1:6443 --token @@ --v=5"],
  [HEX, "kubeadm join --certificate-key @@"],
  [HEX, "[upload-certs] Using certificate key:\n@@\n[mark-control-plane] Marking"],
  [HEX, "certificateKey: @@"],
  [`K10${HEX}::server:s3cr3t`, "joining with @@ now"],
  [`${base64url({ alg: "RS256" })}.${base64url({ sub: "system" })}.c2lnbmF0dXJl`, "rejected @@ as expired"],
  [["xoxb", "1234", "5678", "abcdEFGH"].join("-"), "invalid_auth for @@"],
  [["xapp", "1", "A012", "3456", "abcdef"].join("-"), "socket @@"],
  ["T000/B000/XXXXyyyy", "POST https://hooks.slack.com/services/@@"],
  [Buffer.from(PEM).toString("base64"), "    client-key-data: @@"],
  [Buffer.from(PEM).toString("base64"), "data=[@@]"],
  ["correct horse battery", "registryPassword: @@\nregistryPort: 5000"],
  ["no m0re s3crets", "  - password: @@"],
  ["it''s s3cr3t", "password: '@@'"],
  ['a\\"b s3cr3t', 'config {"user":"ops","password":"@@"} loaded'],
  ["s3cr3t two2", 'msg="config {\\"password\\":\\"@@\\"}"'],
  ["s3cr3t two2", 'config {"auth":{"password":"@@"}} loaded'],
  ["s3cr3t", 'msg="no token:" password="@@"'],
  ["s3cr3t", "password: |\n  first\n  @@\nuser: ops"],
  ["s3cr3t", "RKE2_TOKEN=@@ sh install.sh"],
  ["s3cr3t two2", "export AWS_SECRET_ACCESS_KEY='@@'"],
  ["s3cr3t", "rke2 server --agent-token=@@ --etcd-s3-secret-key @@"],
  ["s3cr3t", `fatal: {"cmd": ["k3s", "--token", "@@"]}`],
  ["s3cr3t", "env:\n- name: DB_PASSWORD\n  value: @@"],
  ["czNjcjN0", "apiVersion: v1\ndata:\n  anything: @@\nkind: Secret"],
  ["b3BzOnMzY3IzdA==", "> Authorization: Basic @@"],
  ["s3cr3t", 'curl -H "Authorization: Bearer @@" https://example.com'],
  ["s3cr3t", "headers map[Authorization:[Bearer @@]]"],
  ["p@ss/w0rd", "connect postgres://upkeel:@@@db.example.com:5432/upkeel failed"],
  ["s3cr3t", "datastore-endpoint: mysql://k3s:@@@tcp(192.0.2.5:3306)/k3s"],
  ["s3cr3t", "GET https://example.com/file?access_token=@@"],
  ["s3cr3t", "crictl pull --creds admin:@@ sealos.hub:5000/pause"],
  ["s3cr3t", "sealos login -u admin -p @@ sealos.hub:5000"],
].map(([secret, text]) => ({ secret, text: text.replaceAll("@@", secret), name: text }));

const piecesOf = (secret) => secret.split(/[ '"\\@]+/).filter((piece) => piece.length > 3);

describe("redact", () => {
  test.each(SECRETS)("removes the secret from $name", ({ secret, text }) => {
    const clean = redact(text);
    for (const piece of piecesOf(secret)) expect(clean).not.toContain(piece);
    expect(clean).toContain("[redacted]");
    expect(redact(clean)).toBe(clean);
  });

  test.each([
    'secret "registry-login" not found',
    "token: expired",
    'failed to get token: Get "https://192.0.2.1:6443/api": dial tcp 192.0.2.1:6443: connection refused',
    "open /var/lib/rancher/rke2/server/token: no such file or directory",
    'Error syncing secret="kube-system/rke2-serving"',
    "automountServiceAccountToken: false",
    "open /etc/rancher/node/password: no such file or directory",
    "sudo: a password is required",
    "--token is required",
    "--kubelet-client-key=/etc/kubernetes/pki/apiserver-kubelet-client.key --enable-bootstrap-token-auth=true",
    `pulled docker://example.com:5000/etcd:3.5@sha256:${HEX} and docker://etcd:3.5@sha256:${HEX}`,
    `--discovery-token-ca-cert-hash sha256:${HEX}`,
    `container ${HEX}`,
    "pod coredns-5d78c9869d-x7k2p uid 8c1d6f0e-3b7a-4c1e-9a55-0f2d7c6b1a90",
    'event "master.17a8b9c0d1e2f3a4" rejected',
    "invalid bearer token, service account token has expired",
    '{"level":30,  "time":17000000000000000001,"msg":"as written"}',
  ])("leaves %s readable", (text) => {
    expect(redact(text)).toBe(text);
  });

  test.each([
    ["whole", PEM],
    ["escaped", JSON.stringify(PEM)],
    ["without its end", PEM.slice(0, 300)],
    ["without its start", PEM.slice(300)],
    ["in a journal", PEM_LINES.map((line) => `Jan 02 10:15:10 cp-1 sh[7]: ${line}`).join("\n")],
    [
      "in a journal, cut",
      PEM_LINES.slice(2, 6)
        .map((line) => `Jan 02 10:15:10 cp-1 sh[7]: ${line}`)
        .join("\n"),
    ],
  ])("removes a private key that is %s, and keeps what follows", (_, key) => {
    const clean = redact(`${key}\nerror: it failed`);
    for (const line of PEM_LINES.slice(1, -1).filter((line) => line.length > 20)) {
      expect(clean).not.toContain(line.slice(0, 10));
      expect(clean).not.toContain(line.slice(-10));
    }
    expect(clean).toContain("error: it failed");
  });

  test.each(["password:", 'token="', "''", "\\", "://a:", "eyJ", "-----BEGIN PRIVATE KEY-----", " ", "--a", '{"'])(
    "gets through a long run of %s",
    (piece) => {
      expect(redact(`password: "${piece.repeat(20_000)}\n${piece.repeat(20_000)}\nthe end`)).toMatch(/end$/);
    },
  );
});

describe("the log", () => {
  function logged(write) {
    let output = "";
    write(createLog("info", { write: (line) => (output += line) }));
    return output;
  }

  test.each(SECRETS)("stays JSON without the secret of $name", ({ secret, text }) => {
    const output = logged((log) => log.error({ err: new Error(text), text }, text));
    expect(JSON.parse(output).msg).toContain("[redacted]");
    for (const piece of piecesOf(secret)) expect(output).not.toContain(piece);
  });

  test("stays JSON whatever is logged", () => {
    const piece = fc.constantFrom(
      "password",
      "token",
      ": ",
      "=",
      '"',
      "'",
      "\\",
      "\n",
      "\u2028",
      "x",
      "}",
      PEM_LINES[0],
    );
    const text = fc.array(piece, { maxLength: 12 }).map((pieces) => pieces.join(""));
    const property = fc.property(text, fc.jsonValue(), (message, token) => {
      expect(JSON.parse(logged((log) => log.info({ token, after: 1 }, "%s", message))).after).toBe(1);
    });
    fc.assert(property, { seed: 1, numRuns: 500 });
  });

  test("hides a secret under a key that the line repeats", () => {
    expect(logged((log) => log.child({ token: "s3cr3t" }).info({ token: null }))).not.toContain("s3cr3t");
  });
});

test("redactDeep copies data with its secrets replaced", () => {
  const data = {
    args: ["--token", "s3cr3t", "--v", "5"],
    env: [{ name: "DB_PASSWORD", value: "s3cr3t" }],
    ssh: { port: 22, password: 1234, privateKey: { type: "Buffer", data: [1] }, token: null },
    volume: { secret: { secretName: "tls" } },
    object: { kind: "Secret", data: { anything: "czNjcjN0" } },
  };
  expect(redactDeep(data)).toEqual({
    args: ["--token", "[redacted]", "--v", "5"],
    env: [{ name: "DB_PASSWORD", value: "[redacted]" }],
    ssh: { port: 22, password: "[redacted]", privateKey: "[redacted]", token: null },
    volume: { secret: { secretName: "tls" } },
    object: { kind: "Secret", data: "[redacted]" },
  });
  expect(data.args[1]).toBe("s3cr3t");
});
