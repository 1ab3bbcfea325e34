import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { EnvHttpProxyAgent, fetch } from "undici";
import type { ClusterConfig } from "../config/config.ts";
import { messageOf, UpkeelError } from "../runtime/errors.ts";
import { redact } from "../runtime/redact.ts";

/** Where a distribution's releases come from: a URL, or a directory beside the bot. Paths are given unescaped. */
export interface Mirror {
  /** Undefined when there is no such file. Redirects are followed. */
  text(path: string): Promise<string | undefined>;
  /** The names in a folder. Only a directory can be listed: undefined for a URL. */
  list(path: string): Promise<string[] | undefined>;
  /** A node downloads a URL itself, and is sent a file. */
  locate(path: string): { url: string } | { file: string };
}

function orMissing(error: NodeJS.ErrnoException): undefined {
  if (error.code === "ENOENT") return undefined;
  throw error;
}

const inDirectory = (directory: string): Mirror => ({
  text: (path) => readFile(join(directory, path), "utf8").catch(orMissing),
  // The directory itself has to be there, and a folder in it need not.
  list: async (path) => (path ? ((await readdir(join(directory, path)).catch(orMissing)) ?? []) : readdir(directory)),
  locate: (path) => ({ file: join(directory, path) }),
});

function atUrl(base: string): Mirror {
  const urlOf = (path: string): string =>
    `${base.replace(/\/+$/, "")}/${path.split("/").map(encodeURIComponent).join("/")}`;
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

  return { text, list: async () => undefined, locate: (path) => ({ url: urlOf(path) }) };
}

export const openMirror = (source: ClusterConfig["releases"]): Mirror =>
  "url" in source ? atUrl(source.url) : inDirectory(source.directory);
