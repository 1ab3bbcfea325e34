/** Where upkeel keeps things on a node. docs/rollback.md describes it for those who restore by hand. */
export const HOME = "/var/lib/upkeel";

export interface Layout {
  root: string;
  /** Checksummed binaries of one release. Removed when the run ends. */
  staged(version: string): string;
  packages(version: string): string;
  /** The node as it was before round `round` of kubelet swaps. Most runs have only round 0. */
  backup(round: number): string;
  snapshot(name: string): string;
  etcdTools: string;
  /** The control plane's images from before the run. */
  images: string;
  patches: string;
  /** What the restore with this plan serial prepared, and what it replaced. */
  restore(serial: number): string;
}

export function layoutOf(key: string): Layout {
  const root = `${HOME}/runs/${key}`;
  return {
    root,
    staged: (version) => `${root}/staged/${version}`,
    packages: (version) => `${root}/packages/${version}`,
    backup: (round) => `${root}/backup-${round}`,
    snapshot: (name) => `${root}/snapshot-${name}`,
    etcdTools: `${root}/etcd-tools`,
    images: `${root}/images`,
    patches: `${root}/patches`,
    restore: (serial) => `${root}/restore-${serial}`,
  };
}
