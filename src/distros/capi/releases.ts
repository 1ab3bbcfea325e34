import type { WantedVersion } from "../../facts/version.ts";
import type { Access } from "../../hosts/access.ts";
import { UpkeelError } from "../../runtime/errors.ts";
import { catalogueOf } from "../rancher/releases.ts";
import { resolveRelease } from "../releases.ts";

/** Nothing is downloaded. `releases` only tells which versions there are. */
export function releasesFor(access: Access, { rke2 }: { rke2: boolean }) {
  const source = rke2
    ? catalogueOf("rke2", access)
    : {
        newest: (minor: number) => access.releases.newest(minor),
        resolve: (wanted: WantedVersion, arch: string) => resolveRelease(access.releases, wanted, arch),
      };
  return {
    newest: source.newest,
    async resolve(wanted: WantedVersion, arch: string): Promise<string> {
      if (!wanted.rc) return source.resolve(wanted, arch);
      throw new UpkeelError("unknown-release", "An RKE2ControlPlane takes no release candidate.", {
        fix: `Ask for a final release of 1.${wanted.minor}.`,
      });
    },
  };
}
