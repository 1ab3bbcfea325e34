import { createHmac, generateKeyPairSync } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { explain, isTransient } from "../../src/runtime/errors.ts";
import { sh } from "../../src/runtime/shell.ts";
import { fingerprint, readKnownHost } from "../../src/ssh/known-hosts.ts";
import { connectWith, failureOf, hostKey, newKey, scratch, startServer, trust } from "./server.ts";

const KEY = hostKey.line;
const OTHER = newKey();
const hashed = (name) => `|1|${btoa("salt")}|${createHmac("sha1", "salt").update(name).digest("base64")}`;

async function objection(text, host, port) {
  const file = join(scratch(), "known_hosts");
  if (text !== undefined) writeFileSync(file, text);
  return (await readKnownHost(file, host, port)).objection(hostKey.blob);
}

test.each([
  ["a list", `a.example.com,192.0.2.1 ${KEY} a comment`, "192.0.2.1", 22],
  ["wildcards", `cp?.*.com ${KEY}`, "cp1.example.com", 22],
  ["another case", `CP1.example.com ${KEY}`, "cp1.EXAMPLE.com", 22],
  ["a port", `[192.0.2.*]:2222 ${KEY}`, "192.0.2.1", 2222],
  ["IPv6", `[2001:db8::1]:2222 ${KEY}`, "2001:db8::1", 2222],
  ["a hash", `${hashed("[cp1]:2222")} ${KEY}`, "CP1", 2222],
  ["a BOM, CRLF and tabs", `\uFEFFcp1\t${KEY}\r\n\r\nbroken\r\n`, "cp1", 22],
  ["an older key before it", `cp1 ${OTHER.line}\ncp1 ${KEY}`, "cp1", 22],
  ["a negation of another host", `*,!cp2 ${KEY}`, "cp1", 22],
])("trusts an entry with %s", async (_, text, host, port) => {
  expect(await objection(text, host, port)).toBeUndefined();
});

test.each([
  ["no file", undefined, "ssh-keyscan -p 22 cp1.lan"],
  ["a comment", `#old,cp1.lan ${KEY}`, "is not in"],
  ["a negation", `!cp1.lan,* ${KEY}`, "is not in"],
  ["only a negation", `!cp2.lan ${KEY}`, "is not in"],
  ["a dot that is no wildcard", `cp..lan,cp1,p1.lan ${KEY}`, "is not in"],
  ["another port", `[cp1.lan]:2222 ${KEY}`, "is not in"],
  ["another host's hash", `${hashed("cp2.lan")} ${KEY}`, "is not in"],
  ["another key", `\ncp1.lan ${OTHER.line}`, /has changed.*line 2.*ssh-keygen -R cp1.lan/],
  ["a revocation", `cp1.lan ${KEY}\n@revoked * ${KEY}`, /revoked.*line 2/],
  ["only an authority", `@cert-authority *.lan ${KEY}`, "ssh.transport: openssh"],
])("refuses a host with %s", async (_, text, words) => {
  expect(explain(await objection(text, "cp1.lan", 22))).toMatch(words);
});

// ssh2 takes the promise of an async verifier for a yes.
test.each([
  ["unknown", () => ""],
  ["changed", (server) => trust(server, OTHER)],
])("never starts to log in to a server whose key is %s", async (_, knownHosts) => {
  const server = await startServer();
  const error = await failureOf(connectWith(knownHosts(server)).to(server.address).run(sh`true`));
  expect([error.code, isTransient(error), server.seen.authAttempts]).toEqual(["ssh-host-key", false, 0]);
  expect(error.message).toContain(fingerprint(hostKey.blob));
});

test("asks a server with several keys for the one on file", async () => {
  const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  const rsa = newKey(privateKey);
  const server = await startServer({ hostKeys: [hostKey.pem, rsa.pem] });
  expect((await connectWith(trust(server, rsa)).to(server.address).run(sh`true`)).code).toBe(0);
});
