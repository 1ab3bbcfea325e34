import { join } from "node:path";
import { sh } from "../../../src/runtime/shell.ts";
import { cached, source } from "./cache.ts";
import { put, together } from "./commands.ts";
import { execIn, rootOf } from "./container.ts";
import { HUB, MIRROR } from "./layout.ts";
import { builtVersions, minorOf } from "./releases.ts";

export type PackageManager = "apt" | "dnf";

const NAMES = ["kubeadm", "kubelet", "kubectl"];
const UNITS = ["kubelet.service", "kubelet.service.d/10-kubeadm.conf"].map(
  (unit) => `node/usr/lib/systemd/system/${unit}`,
);

/** As on pkgs.k8s.io. */
const pathOf = (manager: PackageManager, minor: string) =>
  `/core:/stable:/v${minor}/${manager === "apt" ? "deb" : "rpm"}/`;

/** One repository per minor, holding every version in the cache. The hub has the tools, and builds them. */
export async function buildRepositories(manager: PackageManager): Promise<void> {
  const versions = await builtVersions();
  const builder = `build-${manager}-repository`;
  const recipe = [`hub/usr/bin/${builder}`, ...UNITS].map(source);
  await together(
    [...new Set(versions.map(minorOf))].map((minor) => {
      const patches = versions.filter((version) => minorOf(version) === minor);
      const script = sh`${builder} ${`/srv${pathOf(manager, minor)}`} ${patches}`;
      return cached(`${manager} ${minor}`, [...recipe, ...patches], () => execIn(HUB, script.text));
    }),
  );
}

/** Installs and pins the three packages as the Kubernetes docs say to. */
export async function installPackages(node: string, manager: PackageManager, version: string): Promise<void> {
  const url = MIRROR + pathOf(manager, minorOf(version));
  if (manager === "apt") {
    await put(join(rootOf(node), "etc/apt/sources.list.d/kubernetes.list"), `deb [trusted=yes] ${url} /\n`);
    const packages = NAMES.map((name) => `${name}=${version}-1.1`);
    await execIn(node, sh`apt-get -qq update && apt-get -qq install ${packages} && apt-mark hold ${NAMES}`.text);
  } else {
    const repo = `[kubernetes]
name=Kubernetes
baseurl=${url}
enabled=1
gpgcheck=0
exclude=kubelet kubeadm kubectl cri-tools kubernetes-cni
`;
    await put(join(rootOf(node), "etc/yum.repos.d/kubernetes.repo"), repo);
    // dnf would ask the distribution's release package, which Debian does not have.
    await put(join(rootOf(node), "etc/dnf/vars/releasever"), "13\n");
    const packages = NAMES.map((name) => `${name}-${version}`);
    await execIn(node, sh`dnf -qy install ${packages} --disableexcludes=kubernetes`.text);
  }
}
