import { cp, mkdir, rename, stat, symlink } from "node:fs/promises";
import { dirname, join } from "node:path";
import { sha256, sha256OfFile } from "../harness/cache.ts";
import { erase, put, run } from "../harness/commands.ts";
import { CACHE, ROOTFS, SERVED } from "../harness/layout.ts";
import { runtimeOf } from "./layer.ts";
import type { Release } from "./releases.ts";

const OCI = "application/vnd.oci.image";

/** The images are small: their programs are links into /opt/lab, which the static pods mount from the node. */
async function fill(tree: string, release: Release, purpose: string): Promise<void> {
  if (purpose === "runtime") return cp(runtimeOf(release), tree, { recursive: true, verbatimSymlinks: true });
  if (purpose === "pause") return cp(join(CACHE, "pause"), join(tree, "pause"));
  await cp(join(ROOTFS, "usr/bin/busybox"), join(tree, "bin/busybox"));
  const links = {
    helm: { "bin/sh": "busybox" },
    etcd: { "usr/local/bin/etcd": "/opt/lab/bin/etcd", "usr/local/bin/etcdctl": "/opt/lab/bin/etcdctl" },
    kubernetes: { "usr/local/bin": `/opt/lab/kubernetes/${release.number}` },
  }[purpose];
  for (const [path, target] of Object.entries({ lib: "usr/lib", lib64: "usr/lib64", ...links })) {
    await mkdir(dirname(join(tree, path)), { recursive: true });
    await symlink(target, join(tree, path));
  }
}

/** Puts the release's images on the hub's registry, and writes them all to an archive as `docker save` would. */
export async function publishImages(release: Release, archive: string): Promise<void> {
  const [tree, saved] = [join(CACHE, "scratch/rancher-image"), join(CACHE, "scratch/rancher-archive")];
  const entries = [];
  await erase(saved);
  await mkdir(saved, { recursive: true });
  for (const [purpose, image] of Object.entries(release.images)) {
    const [repository = "", tag = ""] = image.split(":");
    const served = join(SERVED, "v2", repository);
    await erase(tree);
    await fill(tree, release, purpose);
    await run(["tar", "--sort=name", "--mtime=@0", "--mode=a+rX", "-C", tree, "-cf", `${tree}.tar`, "."]);
    const digest = `sha256:${await sha256OfFile(`${tree}.tar`)}`;
    const layer = { mediaType: `${OCI}.layer.v1.tar`, digest, size: (await stat(`${tree}.tar`)).size };
    const config = JSON.stringify({
      architecture: "amd64",
      os: "linux",
      config: { Env: ["PATH=/usr/local/bin:/opt/lab/bin:/usr/sbin:/bin"], Entrypoint: ["/pause"], Labels: { image } },
      rootfs: { type: "layers", diff_ids: [digest] },
    });
    const manifest = JSON.stringify({
      schemaVersion: 2,
      mediaType: `${OCI}.manifest.v1+json`,
      config: { mediaType: `${OCI}.config.v1+json`, digest: `sha256:${sha256(config)}`, size: config.length },
      layers: [layer],
    });
    await cp(`${tree}.tar`, join(served, "blobs", digest));
    await put(join(served, "blobs", `sha256:${sha256(config)}`), config);
    for (const name of [tag, `sha256:${sha256(manifest)}`]) await put(join(served, "manifests", name), manifest);

    await rename(`${tree}.tar`, join(saved, `${purpose}.tar`));
    await put(join(saved, `${purpose}.json`), config);
    entries.push({ Config: `${purpose}.json`, RepoTags: [image], Layers: [`${purpose}.tar`] });
  }
  await put(join(saved, "manifest.json"), JSON.stringify(entries));
  const names = entries.flatMap(({ Config, Layers }) => [Config, ...Layers]);
  await run(["tar", "--zstd", "-C", saved, "-cf", archive, "manifest.json", ...names]);
  await run(["tar", "-I", "gzip -1", "-C", saved, "-cf", archive.replace(/zst$/, "gz"), "manifest.json", ...names]);
  await erase(tree, saved);
}
