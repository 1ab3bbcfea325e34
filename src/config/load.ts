import { createReadStream } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { buffer } from "node:stream/consumers";
import type { z } from "zod";
import { messageOf, UpkeelError } from "../runtime/errors.ts";
import type { ClusterConfig, Config, SshConfig } from "./config.ts";
import { configError, lineOf, type Place, readDocument } from "./document.ts";
import { type ConfigFile, fileSchema } from "./schema.ts";

const MAX_BYTES = 1024 * 1024;

/** Throws "no-config" when there is no such file, and "bad-config" for every other fault. */
export async function loadConfig(path: string, env: Record<string, string | undefined>): Promise<Config> {
  // One byte past the limit is enough to refuse the file.
  const bytes = await buffer(createReadStream(path, { end: MAX_BYTES })).catch((error) => {
    if (error.code !== "ENOENT") throw new UpkeelError("bad-config", `Could not read ${path}: ${messageOf(error)}.`);
    throw new UpkeelError("no-config", `There is no file ${resolve(path)}.`, {
      fix: "Start from deploy/upkeel.example.yaml, or name another file with --config.",
    });
  });
  return parseConfig(bytes.toString(), { file: path, home: env.HOME || homedir() });
}

/** `file` is named in messages, and relative paths start from its directory. */
export function parseConfig(text: string, { file, home }: { file: string; home: string }): Config {
  if (Buffer.byteLength(text) > MAX_BYTES) throw configError(file, 1, [], "The file is over the limit of 1 MiB.");
  const document = readDocument(text, file);
  const parsed = fileSchema({ directory: dirname(resolve(file)), home }).safeParse(withoutExtensions(document.data));
  if (!parsed.success) throw firstFault(parsed.error.issues, document, file);
  const clusters = Object.entries(parsed.data.clusters).map(([name, cluster]): [string, ClusterConfig] => {
    const { ssh, nodes, drainTimeout, etcd, channel, breakGlass, ...rest } = cluster;
    return [
      name,
      {
        ...rest,
        name,
        channel: channel ?? parsed.data.slack.channel,
        breakGlass: breakGlass ?? parsed.data.breakGlass,
        ssh: resolveSsh(ssh, parsed.data.ssh, home),
        nodes: byName(Object.entries(nodes)),
        drainTimeoutMs: drainTimeout,
        etcdHosts: etcd.hosts,
      },
    ];
  });
  return { slack: parsed.data.slack, clusters: byName(clusters) };
}

/** As in Compose, top-level keys that start with `x-` are a place for anchors. */
function withoutExtensions(data: unknown): unknown {
  if (!(data instanceof Object) || Array.isArray(data)) return data;
  return Object.fromEntries(Object.entries(data).filter(([key]) => !key.startsWith("x-")));
}

/** An unknown key comes first, because a misspelt key also shows up as a missing one. */
function firstFault(issues: z.core.$ZodIssue[], document: Place, file: string): UpkeelError {
  const faults = issues.map((issue) => {
    const unknown = issue.code === "unrecognized_keys" ? issue.keys.slice(0, 1) : [];
    const path = [...issue.path, ...unknown];
    return { path, line: lineOf(document, path), message: issue.message, rank: unknown.length ? 0 : 1 };
  });
  const first = faults.reduce((a, b) => ((b.rank - a.rank || b.line - a.line) < 0 ? b : a));
  return configError(file, first.line, first.path, first.message);
}

function resolveSsh(own: ConfigFile["ssh"], shared: ConfigFile["ssh"], home: string): SshConfig {
  return {
    user: own.user ?? shared.user,
    port: own.port ?? shared.port,
    identityFile: own.identityFile ?? shared.identityFile,
    passphraseEnv: own.passphraseEnv ?? shared.passphraseEnv,
    knownHosts: own.knownHosts ?? shared.knownHosts ?? join(home, ".ssh/known_hosts"),
    jump: (own.jump ?? shared.jump) || undefined,
    transport: own.transport ?? shared.transport ?? "ssh2",
  };
}

/** With no prototype, so that looking up a name such as `constructor` finds nothing. */
const byName = <T>(entries: [string, T][]): Record<string, T> =>
  Object.setPrototypeOf(Object.fromEntries(entries), null);
