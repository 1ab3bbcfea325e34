import { createReadStream } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { buffer } from "node:stream/consumers";
import { messageOf, UpkeelError } from "../runtime/errors.ts";
import type { ClusterConfig, Config, SshConfig } from "./config.ts";
import { configError, firstFault, MAX_BYTES, readDocument, withoutExtensions } from "./document.ts";
import { type ConfigFile, fileSchema } from "./schema.ts";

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

/** `file` is named in messages, and relative paths start from its directory. The data files that it names are read. */
export function parseConfig(text: string, { file, home }: { file: string; home: string }): Config {
  if (Buffer.byteLength(text) > MAX_BYTES) throw configError(file, 1, [], "The file is over the limit of 1 MiB.");
  const document = readDocument(text, file);
  const parsed = fileSchema({ directory: dirname(resolve(file)), home }).safeParse(withoutExtensions(document.data), {
    jitless: true,
  });
  if (!parsed.success) throw firstFault(parsed.error.issues, document, file);
  const clusters = Object.entries(parsed.data.clusters).map(([name, cluster]): [string, ClusterConfig] => {
    const { ssh, nodes, drainTimeout, etcd, channel, breakGlass, after, nudgeAfter, remindBefore, ...rest } = cluster;
    return [
      name,
      {
        ...rest,
        name,
        channel: channel ?? parsed.data.slack.channel,
        breakGlass: breakGlass ?? parsed.data.breakGlass,
        dataFiles: [...new Set([...rest.dataFiles, ...parsed.data.dataFiles])],
        ssh: resolveSsh(ssh, parsed.data.ssh, home),
        nodes: byName(Object.entries(nodes)),
        drainTimeoutMs: drainTimeout,
        freezes: [...rest.freezes, ...parsed.data.freezes],
        after: after && { cluster: after.cluster, soakMs: after.soak },
        nudgeAfterMs: nudgeAfter,
        remindBeforeMs: remindBefore,
        paging: rest.paging ?? parsed.data.paging,
        etcdHosts: etcd.hosts,
      },
    ];
  });
  const { slack, http, paging, groups } = parsed.data;
  return { slack, http, paging, clusters: byName(clusters), groups: byName(Object.entries(groups)) };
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
