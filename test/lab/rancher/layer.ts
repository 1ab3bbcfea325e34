import { cp, link, mkdir, readFile, symlink, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { stringify } from "yaml";
import { cached } from "../harness/cache.ts";
import { erase, put } from "../harness/commands.ts";
import { ROOTFS } from "../harness/layout.ts";
import { binaryOf } from "../harness/releases.ts";
import { ETCD } from "../harness/rootfs.ts";
import { LAYER, type Release, standInFile } from "./releases.ts";

const LAB = join(LAYER, "opt/lab");
const IPTABLES = ["iptables", "ip6tables"].flatMap((name) => [name, `${name}-save`, `${name}-restore`]);

/** What a release unpacks on a node when it starts: `bin` and `charts`. */
export const runtimeOf = ({ version }: Release) => join(LAB, "releases", version, "runtime");

async function addKubernetes({ number, from }: Release): Promise<void> {
  const directory = join(LAB, "kubernetes", number);
  await erase(directory);
  await mkdir(directory, { recursive: true });
  for (const name of [
    "kubectl",
    "kube-controller-manager",
    "kube-scheduler",
    "kube-proxy",
    "kubelet",
    "kube-apiserver",
  ]) {
    if (number === from || !["kubelet", "kube-apiserver"].includes(name)) {
      await link(binaryOf(from, name), join(directory, name));
      continue;
    }
    // `--version=` may add a suffix to the version that is built in, and change nothing else of it.
    const bytes = await readFile(binaryOf(from, name));
    for (let at = bytes.indexOf(`v${from}`); at >= 0; at = bytes.indexOf(`v${from}`, at)) bytes.write(`v${number}`, at);
    await writeFile(join(directory, name), bytes, { mode: 0o755 });
  }
}

function manifestOf({ number }: Release, name: string, version: string): string {
  const annotations = {
    "helm.cattle.io/chart-url": `https://charts.example.com/assets/${name}/${name}-${version}.tgz`,
  };
  const content = JSON.stringify({ name, version, kubeVersion: `>= v${number}` });
  return stringify({
    apiVersion: "helm.cattle.io/v1",
    kind: "HelmChart",
    metadata: { name, namespace: "kube-system", annotations },
    spec: { bootstrap: false, chartContent: gzipSync(content).toString("base64") },
  });
}

async function addRelease(release: Release): Promise<void> {
  const runtime = runtimeOf(release);
  await erase(runtime);
  await put(join(runtime, "../release.json"), JSON.stringify(release));
  for (const [name, version] of Object.entries(release.charts)) {
    await put(join(runtime, "charts", `${name}.yaml`), manifestOf(release, name, version));
  }
  const links = {
    "/usr/bin": ["containerd", "containerd-shim-runc-v2", "runc"],
    "/opt/lab/bin": ["ctr", "crictl"],
    [`/opt/lab/kubernetes/${release.number}`]: ["kubelet", "kubectl"],
  };
  await mkdir(join(runtime, "bin"));
  for (const [directory, names] of Object.entries(links)) {
    for (const name of names) await symlink(join(directory, name), join(runtime, "bin", name));
  }
}

async function addTools(): Promise<void> {
  const bin = join(LAB, "bin");
  await erase(bin);
  await cp(ETCD, bin, { recursive: true });
  await cp(join(ROOTFS, "usr/bin/ctr"), join(bin, "ctr"));
  await cp("/usr/bin/zstd", join(bin, "zstd"));
  for (const name of IPTABLES) await symlink("/usr/sbin/xtables-legacy-multi", join(bin, name));
  await symlink("../program/crictl.js", join(bin, "crictl"));
  await cp(process.execPath, join(LAB, "node"));
  await cp(standInFile("../../../node_modules/yaml"), join(LAB, "node_modules/yaml"), { recursive: true });
  await put(join(LAB, "package.json"), '{ "type": "module" }');
}

export async function buildLayer(releases: readonly Release[]): Promise<void> {
  const recipe = await readFile(import.meta.filename, "utf8");
  await cached("rancher tools", [recipe, process.version], addTools);
  for (const release of releases) {
    await cached(`rancher kubernetes ${release.number}`, [recipe, release.from], () => addKubernetes(release));
    await addRelease(release);
  }
  await erase(join(LAB, "program"));
  await cp(standInFile("program"), join(LAB, "program"), { recursive: true });
}
