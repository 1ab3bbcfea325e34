import { minorOf, newest, versionIn } from "../facts/version.ts";
import type { Mirror } from "./mirror.ts";

export const BINARIES = ["kubeadm", "kubelet", "kubectl"] as const;
export type Binary = (typeof BINARIES)[number];

/** Where Kubernetes' binaries come from, laid out as dl.k8s.io/release is. Undefined means that there is no such release. */
export interface Releases {
  /** Of one minor, or of all. */
  newest(minor?: number): Promise<string | undefined>;
  checksum(version: string, arch: string, binary: Binary): Promise<string | undefined>;
  /** A node downloads a URL itself, and is sent a file. */
  locate(version: string, arch: string, binary: Binary): { url: string } | { file: string };
  /** Image archives to send to a node that can reach no registry. */
  imageArchives(version: string, arch: string): Promise<string[]>;
}

const binaryPath = (version: string, arch: string, binary: Binary): string => `${version}/bin/linux/${arch}/${binary}`;

const digestIn = (text: string | undefined): string | undefined =>
  /\b[0-9a-f]{64}\b/i.exec(text ?? "")?.[0].toLowerCase();

export const releasesOn = (mirror: Mirror): Releases => ({
  async newest(minor) {
    const versions = (await mirror.list(""))?.filter((name) => versionIn(name) === name);
    if (!versions)
      return versionIn((await mirror.text(minor === undefined ? "stable.txt" : `stable-1.${minor}.txt`)) ?? "");
    const fitting = versions.filter((version) => minor === undefined || minorOf(version) === minor);
    return fitting.length ? newest(fitting) : undefined;
  },
  checksum: async (...binary) => digestIn(await mirror.text(`${binaryPath(...binary)}.sha256`)),
  locate: (...binary) => mirror.locate(binaryPath(...binary)),
  async imageArchives(version, arch) {
    const folder = `${version}/images/linux/${arch}`;
    const archives = ((await mirror.list(folder)) ?? []).filter((name) => name.endsWith(".tar"));
    return archives.map((name) => mirror.locate(`${folder}/${name}`)).flatMap((at) => ("file" in at ? at.file : []));
  },
});
