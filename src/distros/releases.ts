import type { WantedVersion } from "../facts/version.ts";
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
  { minor, patch }: WantedVersion,
  arch: string,
): Promise<string> {
  const version = patch === undefined ? await releases.newest(minor) : `v1.${minor}.${patch}`;
  if (version && (await releases.checksum(version, arch, "kubeadm"))) return version;
  throw await unknown(releases, version ?? `of 1.${minor}`, minor);
}
