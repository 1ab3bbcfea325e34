import { digestOf } from "../releases.ts";

export type Flavour = "rke2" | "k3s";

/** The newest patch of each minor on the simulated mirror. It has every earlier one, and candidates for each. */
const NEWEST = new Map([
  [29, 15],
  [30, 14],
  [31, 14],
  [32, 13],
  [33, 13],
  [34, 4],
]);

/** The releases that had more than one revision. */
const REVISIONS: Record<string, number> = { "30.14": 4, "32.11": 3, "33.7": 3, "33.13": 2 };

function partsOf(version: string) {
  const [, minor, patch, revision] = /^v1\.(\d+)\.(\d+)(?:-rc\d+)?\+(?:rke2r|k3s)(\d+)$/.exec(version) ?? [];
  return { minor: Number(minor), patch: Number(patch), revision: Number(revision) };
}

/** As upstream's release notes have it from 1.32, and made up before. */
export function etcdOf(version: string): string {
  const { minor, patch, revision } = partsOf(version);
  const place = patch + revision / 10;
  if (minor > 33 || (minor === 33 && patch >= 11)) return "3.6.7";
  return (minor === 33 && place >= 7.3) || (minor === 32 && place >= 11.3) ? "3.5.26" : `3.5.${minor - 17}`;
}

/** The patch of each minor that first had ingress-nginx's chart 4.12.003. The next has 4.12.005. */
const BROKEN_NGINX: Record<number, number> = { 29: 13, 30: 9, 31: 5, 32: 1 };

export function chartVersionOf(name: string, version: string): string {
  const { minor, patch } = partsOf(version);
  if (name !== "rke2-ingress-nginx") return minor < 32 ? "27.0.2" : "34.2.1";
  const broken = BROKEN_NGINX[minor] ?? -1;
  return patch < broken ? "4.10.503" : patch === broken ? "4.12.003" : "4.12.005";
}

const inFormats = (stem: string): string[] => [`${stem}.tar.zst`, `${stem}.tar.gz`];

const artifactsOf = (flavour: Flavour, arch: string): string[] =>
  flavour === "k3s"
    ? [arch === "amd64" ? "k3s" : `k3s-${arch}`, ...inFormats(`k3s-airgap-images-${arch}`)]
    : [
        `rke2.linux-${arch}`,
        `rke2.linux-${arch}.tar.gz`,
        ...["", "-core", "-cilium"].flatMap((part) => inFormats(`rke2-images${part}.linux-${arch}`)),
      ];

function imagesOf(flavour: Flavour, version: string): string[] {
  const tag = version.replace("+", "-");
  const own = [`rke2-runtime:${tag}`, `hardened-kubernetes:${tag}`, `hardened-etcd:v${etcdOf(version)}-k3s1`];
  return ["mirrored-pause:3.6", ...(flavour === "rke2" ? own : [])].map((image) => `docker.io/rancher/${image}`);
}

/** A file of the mirror, which also has a copy of the channel server's list. */
export function mirrorFile(flavour: Flavour, path: string): string | undefined {
  const build = flavour === "rke2" ? "rke2r" : "k3s";
  const revisions = (minor: number, patch: number): number => REVISIONS[`${minor}.${patch}`] ?? 1;
  if (path === "channels") {
    const data = [...NEWEST].map(([minor, patch]) => ({
      id: `v1.${minor}`,
      latest: `v1.${minor}.${patch}+${build}${revisions(minor, patch)}`,
    }));
    return JSON.stringify({ data });
  }
  const [version = "", name = ""] = path.split("/");
  const { minor, patch, revision } = partsOf(version);
  const exists = version.includes(build) && patch <= (NEWEST.get(minor) ?? -1) && revision <= revisions(minor, patch);
  if (!exists) return undefined;
  if (/^(k3s-images|rke2-images\.linux-\w+)\.txt$/.test(name)) return imagesOf(flavour, version).join("\n");
  const arch = /^sha256sum-(amd64|arm64)\.txt$/.exec(name)?.[1];
  return (
    arch &&
    artifactsOf(flavour, arch)
      .map((file) => `${digestOf(version, arch, file)}  ${file}\n`)
      .join("")
  );
}
