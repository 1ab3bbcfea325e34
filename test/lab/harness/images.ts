import { cp, mkdir, rename, stat, symlink } from "node:fs/promises";
import { basename, join } from "node:path";
import pLimit from "p-limit";
import { cached, sha256, sha256OfFile, source } from "./cache.ts";
import { erase, put, run, together } from "./commands.ts";
import { CACHE, harnessFile, ROOTFS, SERVED } from "./layout.ts";
import { binaryOf, installFromConda } from "./releases.ts";
import { ETCD } from "./rootfs.ts";

interface Recipe {
  /** Path in the image → path on the machine. */
  files: Record<string, string>;
  links?: Record<string, string>;
  entrypoint?: string[];
}

const OCI = "application/vnd.oci.image";
const PAUSE = join(CACHE, "pause");
const COREDNS = join(CACHE, "coredns");
/** The workload's image, and the sandbox image that containerd's config.toml names. */
const ALWAYS = ["busybox:1", "pause:3.9"];

const each = (names: string, entry: (name: string) => [string, string]) =>
  Object.fromEntries(names.split(" ").map(entry));
const fromRootfs = (paths: string) => each(paths, (path) => [path, join(ROOTFS, path)]);
const libraries = (names: string) =>
  each(names, (name) => [`lib/x86_64-linux-gnu/lib${name}`, join(ROOTFS, `usr/lib/x86_64-linux-gnu/lib${name}`)]);

const LIBC = {
  "lib64/ld-linux-x86-64.so.2": join(ROOTFS, "usr/lib/x86_64-linux-gnu/ld-linux-x86-64.so.2"),
  ...libraries("c.so.6 pthread.so.0 resolv.so.2 dl.so.2"),
};
const NETFILTER = {
  ...libraries("ip4tc.so.2 ip6tc.so.2 xtables.so.12 m.so.6 netfilter_conntrack.so.3 mnl.so.0 nfnetlink.so.0"),
  ...fromRootfs("usr/sbin/xtables-legacy-multi usr/sbin/conntrack usr/lib/x86_64-linux-gnu/xtables"),
};
const IPTABLES = each("iptables iptables-save iptables-restore ip6tables ip6tables-save ip6tables-restore", (name) => [
  `usr/sbin/${name}`,
  "xtables-legacy-multi",
]);
const BUSYBOX = { "bin/busybox": join(ROOTFS, "usr/bin/busybox") };
// The only packaged CoreDNS is 1.8.4, which does not know the cache's "disable" lines that kubeadm writes from 1.32.
const START_COREDNS =
  "busybox grep -vw disable /etc/coredns/Corefile >/dev/shm/Corefile; exec /coredns -conf /dev/shm/Corefile";

function recipeFor(name: string, tag: string): Recipe {
  switch (name) {
    case "busybox":
      return { files: BUSYBOX, links: { "bin/sh": "busybox" } };
    case "pause":
      return { files: { pause: PAUSE }, entrypoint: ["/pause"] };
    case "coredns":
      return {
        files: { ...LIBC, ...BUSYBOX, coredns: join(COREDNS, "bin/coredns") },
        entrypoint: ["busybox", "sh", "-c", START_COREDNS],
      };
    case "etcd":
      return { files: { ...LIBC, "usr/local/bin": ETCD } };
    default: {
      const files = { ...LIBC, [`usr/local/bin/${name}`]: binaryOf(tag.slice(1), name) };
      return name === "kube-proxy" ? { files: { ...files, ...NETFILTER }, links: IPTABLES } : { files };
    }
  }
}

/** Writes an image as files laid out like a registry's URLs. */
async function assemble(image: string): Promise<void> {
  const [repository = "", tag = ""] = image.split(":");
  const { files, links = {}, entrypoint } = recipeFor(basename(repository), tag);
  const directory = join(SERVED, "v2", repository);
  const tree = join(CACHE, "scratch", encodeURIComponent(image));
  const archive = `${tree}.tar`;

  await erase(tree);
  for (const [path, origin] of Object.entries(files)) {
    await cp(origin, join(tree, path), { recursive: true, dereference: true });
  }
  for (const [path, target] of Object.entries(links)) await symlink(target, join(tree, path));
  await run(["tar", "--sort=name", "--mtime=@0", "--mode=a+rX", "-C", tree, "-cf", archive, "."]);
  await erase(tree);

  const digest = `sha256:${await sha256OfFile(archive)}`;
  const layer = { mediaType: `${OCI}.layer.v1.tar`, digest, size: (await stat(archive)).size };
  await mkdir(join(directory, "blobs"), { recursive: true });
  await rename(archive, join(directory, "blobs", digest));

  const config = JSON.stringify({
    architecture: "amd64",
    os: "linux",
    config: { Env: ["PATH=/usr/local/bin:/usr/sbin:/bin"], Entrypoint: entrypoint, Labels: { image } },
    rootfs: { type: "layers", diff_ids: [digest] },
  });
  const manifest = JSON.stringify({
    schemaVersion: 2,
    mediaType: `${OCI}.manifest.v1+json`,
    config: { mediaType: `${OCI}.config.v1+json`, digest: `sha256:${sha256(config)}`, size: config.length },
    layers: [layer],
  });
  await put(join(directory, "blobs", `sha256:${sha256(config)}`), config);
  for (const name of [tag, `sha256:${sha256(manifest)}`]) await put(join(directory, "manifests", name), manifest);
}

async function imagesOf(version: string): Promise<string[]> {
  const list = await run([binaryOf(version, "kubeadm"), "config", "images", "list", "--kubernetes-version", version]);
  return list.split("\n").map((image) => image.replace("registry.k8s.io/", ""));
}

export const fetchCoreDns = () => cached("coredns", [], () => installFromConda(COREDNS, ["coredns"]));

/** Every image that these versions' kubeadm asks for, from the real binaries. */
export async function buildImages(versions: readonly string[], rootfsFingerprint: string): Promise<void> {
  const pause = await cached("pause", [source("pause.c")], () =>
    run(["gcc", "-Os", "-static", "-o", PAUSE, harnessFile("pause.c")]),
  );
  const inputs = [source("images.ts"), rootfsFingerprint, pause];
  const images = new Set([...ALWAYS, ...(await Promise.all(versions.map(imagesOf))).flat()]);
  const limit = pLimit(3);
  await together([...images].map((image) => limit(() => cached(`image ${image}`, inputs, () => assemble(image)))));
}
