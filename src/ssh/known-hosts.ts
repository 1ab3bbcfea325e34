import { createHash, createHmac } from "node:crypto";
import { appendFile, readFile } from "node:fs/promises";
import type { ServerHostKeyAlgorithm } from "ssh2";
import { messageOf, UpkeelError } from "../runtime/errors.ts";
import { sh } from "../runtime/shell.ts";

interface Entry {
  line: number;
  marker: string | undefined;
  type: string;
  key: Buffer;
}

/** Each algorithm with the type of key that it signs with, best first. */
const ALGORITHMS: [ServerHostKeyAlgorithm, string][] = [
  ["ssh-ed25519", "ssh-ed25519"],
  ["ecdsa-sha2-nistp256", "ecdsa-sha2-nistp256"],
  ["ecdsa-sha2-nistp384", "ecdsa-sha2-nistp384"],
  ["ecdsa-sha2-nistp521", "ecdsa-sha2-nistp521"],
  ["rsa-sha2-512", "ssh-rsa"],
  ["rsa-sha2-256", "ssh-rsa"],
];

export const fingerprint = (key: Buffer): string =>
  `SHA256:${createHash("sha256").update(key).digest("base64").replace(/=+$/, "")}`;

function matchesWildcard(pattern: string, name: string): boolean {
  const source = pattern.replace(/[^\w*?]/g, "\\$&").replace(/\*+/g, ".*");
  return new RegExp(`^${source.replaceAll("?", ".")}$`, "i").test(name);
}

function matchesHosts(hosts: string, name: string): boolean {
  if (hosts.startsWith("|1|")) {
    const [salt = "", hash] = hosts.slice(3).split("|");
    return createHmac("sha1", Buffer.from(salt, "base64")).update(name).digest("base64") === hash;
  }
  const hits = hosts.split(",").filter((pattern) => matchesWildcard(pattern.replace(/^!/, ""), name));
  return hits.length > 0 && !hits.some((pattern) => pattern.startsWith("!"));
}

function entriesFor(text: string, name: string): Entry[] {
  return text.split("\n").flatMap((line, index) => {
    const fields = line.trim().split(/\s+/);
    const marker = fields[0]?.startsWith("@") ? fields.shift() : undefined;
    const [hosts, type, key] = fields;
    if (!hosts || !type || !key || hosts.startsWith("#") || !matchesHosts(hosts, name)) return [];
    return [{ line: index + 1, marker, type, key: Buffer.from(key, "base64") }];
  });
}

/** A key of a machine that the file says nothing about. Unlike a changed key, a person may choose to trust it. */
export class UnknownHostKey extends UpkeelError {
  constructor(
    readonly machine: { host: string; port: number },
    readonly key: Buffer,
    { message, details }: UpkeelError,
  ) {
    super("ssh-host-key", message, details);
  }
}

export const knownName = ({ host, port }: UnknownHostKey["machine"]): string =>
  (port === 22 ? host : `[${host}]:${port}`).toLowerCase();

/** A key starts with the name of its type, after that name's length (RFC 4253, section 6.6). */
export const keyType = (key: Buffer): string => key.toString("ascii", 4, 4 + key.readUInt32BE(0));

const readOrEmpty = (file: string): Promise<string> =>
  readFile(file, "utf8").catch((error: NodeJS.ErrnoException) => {
    if (error.code === "ENOENT") return "";
    throw new UpkeelError("ssh-host-key", `Could not read ${file}: ${messageOf(error)}.`, {
      fix: "Check ssh.knownHosts.",
    });
  });

/** Adds lines at the end of the file, and leaves those that it has. */
export async function recordKeys(file: string, keys: readonly UnknownHostKey[]): Promise<void> {
  const lines = keys.map(({ machine, key }) => `${knownName(machine)} ${keyType(key)} ${key.toString("base64")}\n`);
  const unfinished = /[^\n]$/.test((await readOrEmpty(file)).slice(-1));
  await appendFile(file, `${unfinished ? "\n" : ""}${lines.join("")}`).catch((error) => {
    throw new UpkeelError("ssh-host-key", `Could not add to ${file}: ${messageOf(error)}.`);
  });
}

export interface KnownHost {
  /** Those with a key on file come first, or a server with several keys would show one that is not. */
  algorithms: ServerHostKeyAlgorithm[];
  /** Why the key is not to be trusted; undefined when it is. */
  objection(key: Buffer): UpkeelError | undefined;
}

/** What a known_hosts file says about one host. The format is in sshd(8). */
export async function readKnownHost(file: string, host: string, port: number): Promise<KnownHost> {
  const name = knownName({ host, port });
  const entries = entriesFor(await readOrEmpty(file), name);
  const trusted = entries.filter(({ marker }) => marker === undefined);
  const onFile = ALGORITHMS.filter(([, type]) => trusted.some((entry) => entry.type === type));
  const scan = sh`ssh-keyscan -p ${port} ${host} >> ${file}`.text;

  function objection(key: Buffer): UpkeelError | undefined {
    const refuse = (problem: string, fix: string) =>
      new UpkeelError("ssh-host-key", `The host key of ${name} (${fingerprint(key)}) ${problem}.`, { fix });
    const revoked = entries.find((entry) => entry.marker === "@revoked" && entry.key.equals(key));
    if (revoked) return refuse(`is revoked in ${file}, line ${revoked.line}`, "Give the machine a new host key.");
    if (trusted.some((entry) => entry.key.equals(key))) return undefined;
    if (trusted[0]) {
      const forget = sh`ssh-keygen -R ${name} -f ${file}`.text;
      return refuse(
        `has changed: ${file}, line ${trusted[0].line}, has another`,
        `Someone may be intercepting the connection. If the machine was reinstalled and this is its fingerprint, run \`${forget}\` and \`${scan}\`.`,
      );
    }
    if (entries.some(({ marker }) => marker === "@cert-authority")) {
      return refuse(
        `is not in ${file}, which trusts the machine only through @cert-authority`,
        "Host certificates need `ssh.transport: openssh`.",
      );
    }
    const unknown = refuse(`is not in ${file}`, `If this is the machine's fingerprint, run \`${scan}\`.`);
    return new UnknownHostKey({ host, port }, key, unknown);
  }

  return { algorithms: [...new Set([...onFile, ...ALGORITHMS])].map(([algorithm]) => algorithm), objection };
}
