import { execFile } from "node:child_process";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { CLI } from "../bot-process.ts";
import { labConfig } from "./config.ts";

/** The built CLI in a directory of its own, with an upkeel.yaml for the cluster and the embedded database. */
export async function openTerminal(cluster, settings = {}) {
  const directory = await mkdtemp(join(tmpdir(), "upkeel-cli-"));
  await writeFile(join(directory, "upkeel.yaml"), labConfig(cluster, "C0UPGRADES", ["U0APPROVER"], settings));
  const upkeel = (...words) =>
    new Promise<{ status: number; out: string; all: string }>((resolve) => {
      const options = { cwd: directory, env: { PATH: process.env.PATH, HOME: directory } };
      execFile(process.execPath, [CLI, ...words], options, (error, out, said) =>
        resolve({ status: Number(error?.code ?? 0), out, all: out + said }),
      );
    });
  return { upkeel, directory, close: () => rm(directory, { recursive: true }) };
}
