import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { EnvHttpProxyAgent, fetch } from "undici";
import type { ClusterConfig } from "../config/config.ts";
import { minorOf, newest, versionIn } from "../facts/version.ts";
import { messageOf, UpkeelError } from "../runtime/errors.ts";
import { redact } from "../runtime/redact.ts";

export const BINARIES = ["kubeadm", "kubelet", "kubectl"] as const;
export type Binary = (typeof BINARIES)[number];

/** Where Kubernetes' binaries come from, laid out as dl.k8s.io/release is. Undefined means that there is no such release. */
export interface Releases {
  /** Of one minor, or of all. */
  newest(minor?: number): Promise<string | undefined>;
  checksum(version: string, arch: string, binary: Binary): Promise<string | undefined>;
  /** A node downloads a URL itself, and is sent a file. */
  locate(version: string, arch: string, binary: Binary): { url: string } | { file: string };
  /** Image archives to send to a node that can reach no registry. */
  imageArchives(version: string, arch: string): Promise<string[]>;
}

const binaryPath = (version: string, arch: string, binary: Binary): string => `${version}/bin/linux/${arch}/${binary}`;

const digestIn = (text: string | undefined): string | undefined =>
  /\b[0-9a-f]{64}\b/i.exec(text ?? "")?.[0].toLowerCase();

function orMissing(error: NodeJS.ErrnoException): undefined {
  if (error.code === "ENOENT") return undefined;
  throw error;
}

function inDirectory(directory: string): Releases {
  return {
    async newest(minor) {
      const versions = (await readdir(directory)).filter((name) => versionIn(name) === name);
      const fitting = versions.filter((version) => minor === undefined || minorOf(version) === minor);
      return fitting.length ? newest(fitting) : undefined;
    },
    checksum: async (...binary) =>
      digestIn(await readFile(join(directory, `${binaryPath(...binary)}.sha256`), "utf8").catch(orMissing)),
    locate: (...binary) => ({ file: join(directory, binaryPath(...binary)) }),
    async imageArchives(version, arch) {
      const folder = join(directory, version, "images/linux", arch);
      const names = (await readdir(folder).catch(orMissing)) ?? [];
      return names.filter((name) => name.endsWith(".tar")).map((name) => join(folder, name));
    },
  };
}

function atUrl(base: string): Releases {
  const urlOf = (path: string): string => `${base.replace(/\/+$/, "")}/${path}`;
  const dispatcher = new EnvHttpProxyAgent();

  async function text(path: string): Promise<string | undefined> {
    const url = new URL(urlOf(path));
    // fetch refuses a URL with credentials in it.
    const login = url.username && btoa(`${decodeURIComponent(url.username)}:${decodeURIComponent(url.password)}`);
    url.username = url.password = "";
    try {
      const headers = login ? { authorization: `Basic ${login}` } : undefined;
      const response = await fetch(url, { dispatcher, headers, signal: AbortSignal.timeout(15_000) });
      const body = await response.text();
      if (response.status === 404) return undefined;
      if (!response.ok) throw new Error(`HTTP ${response.status}`);
      return body;
    } catch (error) {
      const why = messageOf(error instanceof Error && error.cause ? error.cause : error);
      throw new UpkeelError("releases-unreachable", redact(`Could not read ${url}: ${why}.`), {
        fix: "Point `releases` at a mirror that the bot and the nodes can reach, or at a directory beside the bot.",
        transient: true,
      });
    }
  }

  return {
    newest: async (minor) =>
      versionIn((await text(minor === undefined ? "stable.txt" : `stable-1.${minor}.txt`)) ?? ""),
    checksum: async (...binary) => digestIn(await text(`${binaryPath(...binary)}.sha256`)),
    locate: (...binary) => ({ url: urlOf(binaryPath(...binary)) }),
    imageArchives: async () => [],
  };
}

export const openReleases = (source: ClusterConfig["releases"]): Releases =>
  "url" in source ? atUrl(source.url) : inDirectory(source.directory);
