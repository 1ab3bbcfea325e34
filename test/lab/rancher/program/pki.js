import { generateKeyPairSync, randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { stringify } from "yaml";
import { read, run, write } from "./system.js";

const AUTHORITIES = ["server-ca", "client-ca", "etcd/server-ca", "etcd/peer-ca"];
const ENCRYPTION = "cred/encryption-config.json";

/** What all servers have in common, under `<data-dir>/server`. */
export const SHARED = [
  ...AUTHORITIES.flatMap((name) => [`tls/${name}.crt`, `tls/${name}.key`]),
  "tls/service.key",
  ENCRYPTION,
];

function writeKey(path) {
  const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  write(path, privateKey.export({ type: "sec1", format: "pem" }));
}

async function certify(path, subject, ...more) {
  if (existsSync(`${path}.crt`)) return path;
  writeKey(`${path}.key`);
  await run("openssl", "req", "-x509", "-key", `${path}.key`, "-out", `${path}.crt`, "-subj", subject, ...more);
  return path;
}

export async function createShared({ data, program }) {
  const server = `${data}/server`;
  for (const name of AUTHORITIES) {
    await certify(`${server}/tls/${name}`, `/CN=${program}-${name.replace("/", "-")}`, "-days", "3650");
  }
  if (existsSync(`${server}/${ENCRYPTION}`)) return;
  writeKey(`${server}/tls/service.key`);
  const aescbc = { keys: [{ name: "aescbckey", secret: randomBytes(32).toString("base64") }] };
  write(`${server}/${ENCRYPTION}`, {
    apiVersion: "apiserver.config.k8s.io/v1",
    kind: "EncryptionConfiguration",
    resources: [{ resources: ["secrets"], providers: [{ aescbc }, { identity: {} }] }],
  });
}

/** Writes `<path>.crt` and `<path>.key` unless they exist, and resolves to the path. */
export function issue(path, authority, subject, hosts = []) {
  const names = hosts.map((host) => `${/^[\d.]+$/.test(host) ? "IP" : "DNS"}:${host}`);
  const extensions = ["basicConstraints=CA:FALSE", ...(names.length ? [`subjectAltName=${names}`] : [])];
  const signer = ["-CA", `${authority}.crt`, "-CAkey", `${authority}.key`, "-days", "365"];
  return certify(path, subject, ...signer, ...extensions.flatMap((extension) => ["-addext", extension]));
}

export function writeKubeconfig(path, server, authority, identity) {
  const data = (file) => Buffer.from(read(file)).toString("base64");
  const user = { "client-certificate-data": data(`${identity}.crt`), "client-key-data": data(`${identity}.key`) };
  write(
    path,
    stringify(
      {
        apiVersion: "v1",
        kind: "Config",
        clusters: [{ name: "default", cluster: { server, "certificate-authority-data": data(`${authority}.crt`) } }],
        users: [{ name: "default", user }],
        contexts: [{ name: "default", context: { cluster: "default", user: "default" } }],
        "current-context": "default",
      },
      { lineWidth: 0 },
    ),
  );
  return path;
}
