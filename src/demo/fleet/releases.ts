import { createHash } from "node:crypto";
import type { Mirror } from "../../hosts/mirror.ts";
import type { Releases } from "../../hosts/releases.ts";
import type { Distribution } from "./distribution.ts";

/** The newest patch of each minor that the simulated mirror has. It has every earlier one too. */
const NEWEST = new Map([
  [26, 15],
  [27, 16],
  [28, 15],
  [29, 15],
  [30, 14],
  [31, 14],
  [32, 9],
  [33, 5],
  [34, 1],
]);

export const minor = (version: string): number => Number(version.split(".")[1]);

const patch = (version: string): number => Number(version.split(".")[2]);

export const compare = (a: string, b: string): number => minor(a) - minor(b) || patch(a) - patch(b);

/** Made up, but as in life it changes with each minor, and is 3.6 from Kubernetes 1.34. */
export const etcdOf = (version: string): string => (minor(version) >= 34 ? "3.6.4-0" : `3.5.${minor(version) - 17}-0`);

export const digestOf = (version: string, arch: string, binary: string): string =>
  createHash("sha256").update(`${version}/${arch}/${binary}`).digest("hex");

export const releases: Releases = {
  async newest(wanted = Math.max(...NEWEST.keys())) {
    return NEWEST.has(wanted) ? `v1.${wanted}.${NEWEST.get(wanted)}` : undefined;
  },
  checksum: async (version, arch, binary) =>
    patch(version) <= (NEWEST.get(minor(version)) ?? -1) ? digestOf(version, arch, binary) : undefined,
  locate: (version, arch, binary) => ({ url: `https://releases.example.com/${version}/bin/linux/${arch}/${binary}` }),
  imageArchives: async () => [],
};

export const mirrorOf = (distribution: Distribution): Mirror => ({
  text: async (path) => distribution.mirror?.(path),
  list: async () => undefined,
  locate: (path) => ({ url: `https://releases.example.com/${path}` }),
});
