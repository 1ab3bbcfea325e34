import { z } from "zod";
import { minorOf, newest, versionIn, type WantedVersion } from "../../facts/version.ts";
import type { Access } from "../../hosts/access.ts";
import type { Mirror } from "../../hosts/mirror.ts";
import { UpkeelError } from "../../runtime/errors.ts";
import { FLAVOURS, type Flavour } from "./flavour.ts";

/** A flavour's releases, laid out as GitHub serves them: `<version>/<artifact>`. */
export interface Catalogue extends Mirror {
  newest(minor: number): Promise<string | undefined>;
  /** By artifact. Undefined when there is no such release. */
  checksums(version: string, arch: string): Promise<Map<string, string> | undefined>;
  /** Undefined when there is none. A version with no revision means its newest. */
  find(wanted: WantedVersion, arch: string): Promise<string | undefined>;
  resolve(wanted: WantedVersion, arch: string): Promise<string>;
}

/** Nothing lists the revisions of a release, so these are tried. */
const REVISIONS = [5, 4, 3, 2, 1];

const channels = z.object({ data: z.array(z.object({ id: z.string(), latest: z.string().optional() })) });

function latestIn(text: string | undefined, minor: number): string | undefined {
  try {
    const { data } = channels.parse(JSON.parse(text ?? '{"data":[]}'));
    return versionIn(data.find(({ id }) => id === `v1.${minor}`)?.latest ?? "");
  } catch (cause) {
    throw new UpkeelError(
      "unknown-release",
      "The file `channels` at this cluster's `releases` is no list of channels.",
      {
        fix: "Save the channel server's JSON there, or ask for a version in full.",
        cause,
      },
    );
  }
}

export function catalogueOf(flavour: Flavour, access: Access): Catalogue {
  const { title, build, releases, channels: channelServer } = FLAVOURS[flavour];
  const mirror = access.mirror(releases);

  async function newestOf(minor: number): Promise<string | undefined> {
    const names = await mirror.list("");
    if (!names) return latestIn(await access.mirror(channelServer).text("channels"), minor);
    const finals = names.filter(
      (name) => versionIn(name) === name && name.includes(`+${build}`) && !name.includes("-"),
    );
    const fitting = finals.filter((version) => minorOf(version) === minor);
    return fitting.length ? newest(fitting) : undefined;
  }

  async function checksums(version: string, arch: string): Promise<Map<string, string> | undefined> {
    const text = await mirror.text(`${version}/sha256sum-${arch}.txt`);
    const sums = [...(text ?? "").matchAll(/^([0-9a-f]{64}) [ *]([\w.+-]+)\r?$/gm)];
    return sums.length ? new Map(sums.map(([, sum = "", name = ""]) => [name, sum])) : undefined;
  }

  async function find({ minor, patch, rc, build: given }: WantedVersion, arch: string): Promise<string | undefined> {
    const builds = given ? [given] : REVISIONS.map((revision) => `${build}${revision}`);
    const candidates =
      patch === undefined
        ? [await newestOf(minor)]
        : builds.map((one) => `v1.${minor}.${patch}${rc ? `-rc${rc}` : ""}+${one}`);
    const found = await Promise.all(candidates.map((version) => version && checksums(version, arch)));
    return candidates.find((_, index) => found[index]);
  }

  async function resolve(wanted: WantedVersion, arch: string): Promise<string> {
    const { minor, patch } = wanted;
    if (wanted.build && !wanted.build.startsWith(build)) {
      throw new UpkeelError("unknown-release", `This cluster runs ${title}, which has no +${wanted.build} releases.`, {
        fix: `Ask for v1.${minor}.${patch}.`,
      });
    }
    const version = await find(wanted, arch);
    if (version) return version;
    const name =
      patch === undefined ? `of 1.${minor}` : `v1.${minor}.${patch}${wanted.build ? `+${wanted.build}` : ""}`;
    const nearest = await find({ minor }, arch);
    throw new UpkeelError(
      "unknown-release",
      `There is no ${title} release ${name} for ${arch} at this cluster's \`releases\`.`,
      {
        fix: nearest
          ? `The nearest is ${nearest}.`
          : `Check that \`releases\` is laid out as ${releases} is. For the newest of a minor, a mirror also needs a copy of ${channelServer}/channels.`,
      },
    );
  }

  return { ...mirror, newest: newestOf, checksums, find, resolve };
}
