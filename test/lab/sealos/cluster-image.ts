import { existsSync } from "node:fs";
import { cp, link, mkdir, readFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { sha256, source } from "../harness/cache.ts";
import { put, run } from "../harness/commands.ts";
import { SERVED } from "../harness/layout.ts";
import { binaryOf } from "../harness/releases.ts";

/** It holds the pause program: see node/usr/local/sbin/lab-sealos-network. */
const LVSCARE = "labring/lvscare:v5.1.1";

export const imageOf = (version: string) => `labring/kubernetes:v${version}`;

export async function linkTo(path: string, existing: string): Promise<void> {
  await mkdir(dirname(path), { recursive: true });
  await link(existing, path);
}

/** Stores one of the hub's images under a name, in the layout of a registry's data directory. */
async function store(directory: string, image: string, name = image): Promise<void> {
  const [repository = "", tag = ""] = image.split(":");
  const [storedRepository = "", storedTag = ""] = name.split(":");
  const served = join(SERVED, "v2", repository);
  const root = join(directory, "docker/registry/v2");
  const blobOf = (hex: string) => join(root, "blobs/sha256", hex.slice(0, 2), hex, "data");
  const point = (path: string, hex: string) =>
    put(join(root, "repositories", storedRepository, path, "link"), `sha256:${hex}`);

  const manifest = await readFile(join(served, "manifests", tag), "utf8");
  const { config, layers } = JSON.parse(manifest);
  for (const { digest } of [config, ...layers]) {
    const hex = digest.replace("sha256:", "");
    if (!existsSync(blobOf(hex))) await linkTo(blobOf(hex), join(served, "blobs", digest));
    await point(`_layers/sha256/${hex}`, hex);
  }
  const hex = sha256(manifest);
  await put(blobOf(hex), manifest);
  for (const path of [
    `revisions/sha256/${hex}`,
    `tags/${storedTag}/current`,
    `tags/${storedTag}/index/sha256/${hex}`,
  ]) {
    await point(`_manifests/${path}`, hex);
  }
}

/** Lays out a version's cluster image as a folder, mostly of hard links, with its OCI config in `FOLDER.json`. */
export async function buildClusterImage(folder: string, version: string, registryProgram: string): Promise<void> {
  await cp(join(import.meta.dirname, "image"), folder, { recursive: true });
  for (const name of ["kubeadm", "kubelet", "kubectl"])
    await linkTo(join(folder, "bin", name), binaryOf(version, name));
  await linkTo(join(folder, "cri/registry"), registryProgram);
  await put(join(folder, "etc/kubeadm.yml"), source("kubeadm.yaml"));

  const list = await run([binaryOf(version, "kubeadm"), "config", "images", "list", "--kubernetes-version", version]);
  await put(join(folder, "images/shim/DefaultImageList"), `${list}\n`);
  const images = list.replaceAll("registry.k8s.io/", "").split("\n");
  // busybox is the workload's, which a real cluster would have from an application's image.
  for (const image of [...images, "busybox:1"]) await store(join(folder, "registry"), image);
  await store(join(folder, "registry"), "pause:3.9", LVSCARE);

  const env = {
    SEALOS_SYS_CRI_ENDPOINT: "/var/run/containerd/containerd.sock",
    SEALOS_SYS_IMAGE_ENDPOINT: "/var/run/image-cri-shim.sock",
    criData: "/var/lib/containerd",
    defaultVIP: "10.103.97.2",
    registryConfig: "/etc/registry",
    registryData: "/var/lib/registry",
    registryDomain: "sealos.hub",
    registryPassword: "passw0rd",
    registryPort: "5000",
    registryUsername: "admin",
    sandboxImage: images.find((image) => image.startsWith("pause:")),
  };
  const Labels = {
    image: `ghcr.io/${LVSCARE}`,
    init: "init.sh",
    "init-registry": "init-registry.sh",
    "sealos.io.type": "rootfs",
    "sealos.io.version": "v1beta1",
    version: `v${version}`,
    vip: "$defaultVIP",
  };
  await put(`${folder}.json`, JSON.stringify({ Env: Object.entries(env).map((pair) => pair.join("=")), Labels }));
}
