import { join } from "node:path";
import { CACHE, MIRROR, SERVED } from "../harness/layout.ts";
import { builtVersions } from "../harness/releases.ts";

export type Flavour = "rke2" | "k3s";

/** The one etcd that the lab has. Each release has its own build of the image, so that its pod is replaced. */
const ETCD = "3.5.16";

/** The other tags and the chart versions are those of upstream's releases. What is behind them is the lab's. */
const RELEASES = [
  { number: "1.29.4", build: "20240416", nginx: "4.9.100" },
  { number: "1.30.3", build: "20240717", nginx: "4.10.102", traefik: "25.0.000" },
  // The cache has no 1.30.9, so this is 1.30.3 with its version string overwritten.
  { number: "1.30.9", from: "1.30.3", build: "20250116", nginx: "4.12.003", traefik: "27.0.200" },
  { number: "1.31.4", build: "20241212", nginx: "4.10.503", traefik: "27.0.200" },
];

export interface Release {
  program: Flavour;
  version: string;
  number: string;
  /** The version of Kubernetes in the cache that it runs. */
  from: string;
  /** Without `docker.io/`, by what they are for. */
  images: Record<string, string>;
  /** Versions, by the name of the chart. */
  charts: Record<string, string>;
}

export const versionOf = (program: Flavour, number: string) => `v${number}+${program === "rke2" ? "rke2r1" : "k3s1"}`;

/** A cluster's `releases`, as a URL and as a directory. */
export const mirrorOf = (program: Flavour) => `${MIRROR}/${program}`;
export const publishedOf = (program: Flavour) => join(SERVED, program);

/** Laid over every node. It holds /opt/lab: the real programs that the stand-in wraps. */
export const LAYER = join(CACHE, "rancher");

export const standInFile = (name: string) => join(import.meta.dirname, name);

/** Those whose Kubernetes is in the cache, oldest first. */
export async function releasesOf(program: Flavour): Promise<Release[]> {
  const built = await builtVersions();
  return RELEASES.map(({ number, from = number, build, nginx, traefik }) => {
    const common = { program, number, from, version: versionOf(program, number) };
    const images = { pause: "rancher/mirrored-pause:3.6", helm: "rancher/klipper-helm:v0.8.4-build20240523" };
    if (program === "k3s") return { ...common, images, charts: { traefik: "25.0.3" } };
    return {
      ...common,
      images: {
        ...images,
        runtime: `rancher/rke2-runtime:v${number}-rke2r1`,
        kubernetes: `rancher/hardened-kubernetes:v${number}-rke2r1-build${build}`,
        etcd: `rancher/hardened-etcd:v${ETCD}-k3s1-build${build}`,
      },
      charts: { "rke2-ingress-nginx": nginx, ...(traefik && { "rke2-traefik": traefik }) },
    };
  }).filter(({ from }) => built.includes(from));
}
