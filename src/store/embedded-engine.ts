import { existsSync, fsyncSync } from "node:fs";
import { open, readdir, rename, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { PGlite } from "@electric-sql/pglite";
import { NodeFS } from "@electric-sql/pglite/nodefs";
import pLimit from "p-limit";
import { z } from "zod";

/** Emscripten's Node file system has no fsync, so Postgres's calls to it would succeed and do nothing. */
class SyncingFS extends NodeFS {
  override async init(...args: Parameters<NodeFS["init"]>) {
    const { emscriptenOpts } = await super.init(...args);
    emscriptenOpts.preRun?.push(({ NODEFS }) => {
      const { stream_ops } = z.object({ stream_ops: z.custom<object>((ops) => ops instanceof Object) }).parse(NODEFS);
      Object.assign(stream_ops, {
        fsync({ nfd }: { nfd: number }) {
          fsyncSync(nfd);
          return 0;
        },
      });
    });
    return { emscriptenOpts };
  }
}

async function sync(path: string): Promise<void> {
  const file = await open(path);
  await file.sync().finally(() => file.close());
}

/** Builds the directory under another name, so that a crash never leaves half of one. */
async function initialise(directory: string): Promise<void> {
  const draft = `${directory}.new`;
  await rm(draft, { recursive: true, force: true });
  await (await PGlite.create({ fs: new NodeFS(draft) })).close();
  const entries = [".", ...(await readdir(draft, { recursive: true }))];
  const limit = pLimit(16);
  await Promise.all(entries.map((entry) => limit(sync, join(draft, entry))));
  await rename(draft, directory);
  await sync(dirname(directory));
}

/** An engine whose commits survive a loss of power. */
export async function startDurable(directory: string): Promise<PGlite> {
  if (!existsSync(directory)) await initialise(directory);
  // -F turns fsync off, and Emscripten's fdatasync, Postgres's default, does nothing.
  const defaults = PGlite.defaultStartParams.filter((param) => param !== "-F");
  const startParams = [...defaults, "-c", "fsync=on", "-c", "wal_sync_method=fsync"];
  return PGlite.create({ fs: new SyncingFS(directory), startParams });
}

export const startThrowaway = (loadDataDir?: Blob): Promise<PGlite> => PGlite.create({ loadDataDir });
