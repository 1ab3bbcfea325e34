import { isOlder, type WantedVersion } from "../facts/version.ts";
import type { Releases } from "../hosts/releases.ts";
import { UpkeelError } from "../runtime/errors.ts";

async function unknown(releases: Releases, name: string, minor: number): Promise<UpkeelError> {
  const nearest = (await releases.newest(minor)) ?? (await releases.newest());
  return new UpkeelError("unknown-release", `There is no release ${name} at this cluster's \`releases\`.`, {
    fix: nearest ? `The nearest is ${nearest}.` : "Check that `releases` is laid out as https://dl.k8s.io/release is.",
  });
}

/** The release that was asked for, once it is known to exist. */
export async function resolveRelease(
  releases: Releases,
  { minor, patch, build }: WantedVersion,
  arch: string,
): Promise<string> {
  if (build) {
    throw new UpkeelError("unknown-release", `This cluster runs plain Kubernetes, which has no +${build} releases.`, {
      fix: `Ask for v1.${minor}.${patch}.`,
    });
  }
  const version = patch === undefined ? await releases.newest(minor) : `v1.${minor}.${patch}`;
  if (version && (await releases.checksum(version, arch, "kubeadm"))) return version;
  throw await unknown(releases, version ?? `of 1.${minor}`, minor);
}

/** `ahead` is the newest version that any part of the cluster runs. */
export function refuseDowngrade(name: string, ahead: string, to: string, { minor, patch }: WantedVersion): void {
  if (!isOlder(to, ahead)) return;
  const wanted = patch === undefined ? `1.${minor}` : `v1.${minor}.${patch}`;
  throw new UpkeelError("downgrade", `${name} already runs ${ahead}, so ${wanted} would be a downgrade.`, {
    fix: `Ask for ${ahead} or later. To undo an upgrade that upkeel made, roll it back.`,
  });
}
