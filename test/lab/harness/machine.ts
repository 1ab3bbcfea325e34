import { mkdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import semver from "semver";
import { UpkeelError } from "../../../src/runtime/errors.ts";
import { sh } from "../../../src/runtime/shell.ts";
import { findPostgres } from "../../postgres-server.ts";
import { fetchSealosPrograms } from "../sealos/programs.ts";
import { cached } from "./cache.ts";
import { erase, run, together } from "./commands.ts";
import { fetchHelm } from "./helm.ts";
import { buildImages, fetchCoreDns } from "./images.ts";
import { CACHE } from "./layout.ts";
import { buildRelease, markStableReleases } from "./releases.ts";
import { buildRootfs } from "./rootfs.ts";

const LAB_VERSIONS = ["1.29.4", "1.30.3", "1.31.4", "1.32.2", "1.32.3"];
const DEBIAN_PACKAGES = ["mmdebstrap", "runc", "iproute2", "openssh-client", "socat", "gcc", "libc6-dev", "zstd"];
const SSHD_PACKAGES = ["openssh-server", "sudo", "zsh", "fish", "tcsh"];
const APT = ["env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq", "-o", "DPkg::Lock::Timeout=300"] as const;

/** Holds a `usr` and an `etc`, to be laid over the machine's in a private mount namespace. */
export const SSHD_LAYER = join(CACHE, "sshd");

export function parseVersion(text: string): string {
  const version = semver.valid(text);
  if (version) return version;
  throw new UpkeelError("lab-version", `"${text}" is not a Kubernetes version.`, {
    fix: `The lab's are ${LAB_VERSIONS.join(", ")}.`,
  });
}

/** The versions named in the environment's LAB_VERSIONS, or all that the scenarios use. */
export const wantedVersions = (): string[] => process.env.LAB_VERSIONS?.match(/[^\s,]+/g) ?? LAB_VERSIONS;

const unfit = (need: string, fix: string) => new UpkeelError("lab-machine", `The lab needs ${need}.`, { fix });

export function requireRoot(): void {
  if (process.platform !== "linux" || process.arch !== "x64") {
    throw unfit("Linux on x86-64", "Run it in a Debian virtual machine. `npm test` runs anywhere.");
  }
  if (process.getuid?.() !== 0) {
    throw unfit("root, to make namespaces and mounts", 'Run it with `sudo env "PATH=$PATH" …`.');
  }
}

export async function checkMachine(): Promise<void> {
  requireRoot();
  await run(["apt-get", "--version"]).catch(() => {
    throw unfit("apt-get, to install its tools", "Run it on Debian.");
  });
  await run(["micromamba", "--version"]).catch(() => {
    throw unfit("micromamba, to fetch Kubernetes from conda-forge", "Install it and put it on root's PATH.");
  });
}

async function installDebianPackages(): Promise<void> {
  const installed = (await run(["dpkg-query", "-W", "-f", `\${Package} \${db:Status-Status}\n`])).split("\n");
  const missing = DEBIAN_PACKAGES.filter((name) => !installed.includes(`${name} installed`));
  if (!findPostgres()) missing.push("postgresql");
  if (missing.length === 0) return;
  console.error(`lab: installing ${missing.join(", ")}`);
  await run([...APT, "update"]);
  await run([...APT, "install", "--no-install-recommends", ...missing]);
}

/** Unpacks sshd, sudo and shells, with the libraries that the machine lacks. Installing them would start an sshd. */
export async function unpackSshd(): Promise<void> {
  const script = sh`
    mkdir -p ${SSHD_LAYER}/debs/partial
    cd ${SSHD_LAYER}
    ${APT} update
    ${APT} -o Dir::Cache::archives="$PWD/debs" install --download-only --reinstall --no-install-recommends ${SSHD_PACKAGES}
    for merged in bin sbin lib; do mkdir -p "usr/$merged"; ln -s "usr/$merged" .; done
    for deb in debs/*.deb; do dpkg-deb --fsys-tarfile "$deb" | tar -x --keep-directory-symlink; done
    rm -r debs`;
  await cached("sshd", [script.text, await readFile("/etc/debian_version", "utf8")], async () => {
    console.error(`lab: unpacking ${SSHD_PACKAGES.join(", ")}`);
    await erase(SSHD_LAYER);
    await run(["bash", "-eo", "pipefail", "-c", script.text]);
  });
}

/** Installs the lab's tools and builds whatever the cache lacks for these versions. Needs the network. */
export async function buildCache(wanted: readonly string[]): Promise<void> {
  const versions = [...new Set(wanted.map(parseVersion))];
  await mkdir(CACHE, { recursive: true });
  const rootfs = installDebianPackages().then(unpackSshd).then(buildRootfs);
  // One at a time, as micromamba locks its package cache.
  const fetchAll = async () => {
    await fetchCoreDns();
    await fetchHelm();
    for (const version of versions) await buildRelease(version);
  };
  await together([rootfs, fetchAll()]);
  await fetchSealosPrograms();
  await buildImages(versions, await rootfs);
  await markStableReleases();
}
