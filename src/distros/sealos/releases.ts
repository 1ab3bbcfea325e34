import patchOf from "semver/functions/patch.js";
import { imageVersion, minorOf, newest, type WantedVersion } from "../../facts/version.ts";
import type { Host } from "../../hosts/host.ts";
import type { Releases } from "../../hosts/releases.ts";
import { isTransient, UpkeelError } from "../../runtime/errors.ts";
import { redact } from "../../runtime/redact.ts";
import { imageOf, type Setup } from "./basis.ts";
import { imageRefusal } from "./node/cluster-image.ts";

/** sealos's storage has a registry before every name, where the Clusterfile has the name as it was typed. */
export const isHeld = (held: readonly string[], image: string): boolean =>
  held.some((name) => name === image || name.endsWith(`/${image}`));

const NO_SUCH_TAG = /manifest unknown|not found/i;

export interface Shelf {
  setup: Setup;
  keeper: Host;
  /** The images in the keeper's storage. */
  held: readonly string[];
  releases: Releases;
}

/**
 * Newest first. Cluster images trail upstream's releases, and sealos cannot list a registry's tags, so each patch is
 * tried. Behind an air gap there are only those that were loaded.
 */
async function patchesOf({ setup, held, releases }: Shelf, minor: number): Promise<string[]> {
  const upstream = await releases.newest(minor).catch((error: unknown) => {
    if (!isTransient(error)) throw error;
  });
  const loaded = held
    .flatMap((name) => imageVersion(name) ?? [])
    .filter((version) => minorOf(version) === minor && isHeld(held, imageOf(setup, version)));
  const known = [...loaded, ...(upstream ? [upstream] : [])];
  const top = known.length ? patchOf(newest(known)) : -1;
  return Array.from({ length: top + 1 }, (_, index) => `v1.${minor}.${top - index}`);
}

/** The version that was asked for, once its cluster image is known to be at hand or in its registry. */
export async function resolveImage(shelf: Shelf, { minor, patch, build }: WantedVersion): Promise<string> {
  const { setup, keeper, held } = shelf;
  if (build) {
    throw new UpkeelError("unknown-release", `sealos's cluster images of Kubernetes have no +${build} releases.`, {
      fix: `Ask for v1.${minor}.${patch}.`,
    });
  }
  const versions = patch === undefined ? await patchesOf(shelf, minor) : [`v1.${minor}.${patch}`];
  let refusal = "";
  for (const version of versions) {
    if (isHeld(held, imageOf(setup, version))) return version;
    if (refusal && !NO_SUCH_TAG.test(refusal)) continue;
    refusal = await keeper.read(imageRefusal(imageOf(setup, version)));
    if (!refusal) return version;
  }
  const image = imageOf(setup, `v1.${minor}.${patch ?? "x"}`);
  const why = refusal
    ? `its registry does not hand it out: ${redact(refusal)}`
    : `this cluster's \`releases\` names no patch of 1.${minor} to ask its registry for.`;
  throw new UpkeelError("unknown-release", `sealos on ${setup.keeper} has no image ${image}, and ${why}`, {
    fix: `Ask for a version that has a cluster image. Or bring one to ${setup.keeper} with \`sealos load\` or \`sealos pull\`, and give it that name with \`sealos tag\`.`,
  });
}
