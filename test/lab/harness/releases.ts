import { link, mkdir, readdir, rename } from "node:fs/promises";
import { join } from "node:path";
import semver from "semver";
import { cached, sha256OfFile, source } from "./cache.ts";
import { erase, put, run } from "./commands.ts";
import { CACHE, RELEASES } from "./layout.ts";

const NODE_BINARIES = ["kubeadm", "kubelet", "kubectl"];

export const binaryOf = (version: string, name: string) => join(CACHE, "kubernetes", version, "bin", name);
/** An overlay layer that puts a version's node binaries in /usr/bin without copying them. */
export const layerOf = (version: string) => join(CACHE, "kubernetes", version, "layer");
export const minorOf = (version: string) => `${semver.major(version)}.${semver.minor(version)}`;

export async function installFromConda(prefix: string, packages: readonly string[]): Promise<void> {
  await erase(prefix);
  await run(["micromamba", "create", "-qy", "-p", prefix, "-c", "conda-forge", ...packages]);
}

/** Fetches a version's binaries and lays them out as dl.k8s.io does. */
export function buildRelease(version: string): Promise<string> {
  return cached(`release ${version}`, [source("releases.ts")], async () => {
    console.error(`lab: fetching Kubernetes ${version}`);
    const prefix = join(CACHE, "kubernetes", version);
    const published = join(RELEASES, `v${version}`);
    await erase(published);
    await installFromConda(
      prefix,
      ["server", "node", "client"].map((part) => `kubernetes-${part}=${version}`),
    );
    const mirrored = join(prefix, "release/bin/linux/amd64");
    for (const directory of [mirrored, join(layerOf(version), "usr/bin")]) {
      await mkdir(directory, { recursive: true });
      for (const name of NODE_BINARIES) await link(binaryOf(version, name), join(directory, name));
    }
    for (const name of NODE_BINARIES) {
      await put(join(mirrored, `${name}.sha256`), await sha256OfFile(binaryOf(version, name)));
    }
    await mkdir(RELEASES, { recursive: true });
    await rename(join(prefix, "release"), published);
  });
}

/** Oldest first, without the `v`. */
export async function builtVersions(): Promise<string[]> {
  return semver.sort((await readdir(RELEASES)).flatMap((name) => semver.valid(name) ?? []));
}

export async function markStableReleases(): Promise<void> {
  for (const version of await builtVersions()) {
    await put(join(RELEASES, `stable-${minorOf(version)}.txt`), `v${version}`);
    await put(join(RELEASES, "stable.txt"), `v${version}`);
  }
}
