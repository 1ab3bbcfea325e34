import type { CapiConfig } from "../../config/capi.ts";
import { upstreamOf } from "../../facts/version.ts";
import type { Json } from "../../planning/plan.ts";
import { type Edit, leavesIn, type Path } from "./edits.ts";

/** Where a machine image is named, and what another version needs there. No provider's types are known here. */

export type Families = CapiConfig["images"];

/** `1.29.4`, `1-29-4` or `1_29_4`, with RKE2's revision if that follows. Not a part of an address or a longer number. */
function mentionOf(version: string): RegExp {
  const [, minor, patch] = upstreamOf(version).split(".").map(Number);
  return new RegExp(`(?<!\\d\\.?)1([._-])${minor}(?:\\1)${patch}(?!\\.?\\d)(?:([+_-]|%2B)rke2r\\d+)?`, "g");
}

export const mentions = (text: string, version: string): boolean => mentionOf(version).test(text);

const respelt = (text: string, from: string, to: string): string =>
  text.replace(
    mentionOf(from),
    (_, dot: string, plus?: string) =>
      upstreamOf(to).slice(1).replaceAll(".", dot) + (plus ? plus + to.replace(/.*\+/, "") : ""),
  );

/** The texts in it are images' names, and may be shown. Any other text may hold a secret, so only its path is given. */
export interface Retargeting {
  edits: Edit[];
  /** Images that are per version, and whose successor is not known. */
  unknown: string[];
  /** What looks like an image, or pins one, with nothing to tell its version by. */
  opaque: string[];
  /** Where something that is no image names the old version. */
  others: Path[];
}

const IMAGE_KEY = /image|template(id|name)?$|^ami|ami(id)?$/i;
const NAMING_KEY = /^(id|name|url|urn|path|sku|version)$/i;
const PINNING_KEY = /^(checksum|digest)$/i;
/** A provider that looks images up by version needs no help. The rest are about containers' images. */
const UNRELATED_KEY = /lookup|repository|registry|pull|tag|secret/i;

/** The keys up to the one that holds an image, if the text at this path is part of an image's name. */
function imageAt(path: Path, text: string): string | undefined {
  const keys = path.map(String);
  const [holder, leaf = ""] = [keys.findIndex((key) => IMAGE_KEY.test(key)), keys.at(-1)];
  if (holder < 0 || !/^\S+$/.test(text) || keys.some((key) => UNRELATED_KEY.test(key))) return undefined;
  return [IMAGE_KEY, NAMING_KEY, PINNING_KEY].some((key) => key.test(leaf))
    ? keys.slice(0, holder + 1).join()
    : undefined;
}

/** `label` stands for the key that leads to `value`, where the path does not show it. */
export function retarget(value: Json, at: Path, label: string, from: string, to: string, all: Families): Retargeting {
  const found: Retargeting = { edits: [], unknown: [], opaque: [], others: [] };
  const settled = new Set<string | undefined>();
  const unversioned: { image: string; text: string; pins: boolean }[] = [];
  for (const [inner, leaf] of leavesIn(value)) {
    const text = String(leaf);
    const [path, image] = [[...at, ...inner], imageAt([label, ...inner], text)];
    // An ID that is a number cannot be replaced by a text.
    const family = text === leaf && all.find((one) => Object.values(one).includes(text));
    if (family || (image && mentions(text, from))) {
      // A digest outranks the tag beside it.
      const next = family ? family[upstreamOf(to)] : !text.includes("@sha256:") && respelt(text, from, to);
      if (next) found.edits.push({ path, from: text, to: next });
      else found.unknown.push(text);
      settled.add(image);
    } else if (mentions(text, from)) found.others.push(path);
    else if (image && !mentions(text, to)) {
      unversioned.push({ image, text, pins: PINNING_KEY.test(String(inner.at(-1))) });
    }
  }
  // A gallery's name beside a version stays, but a checksum would no longer fit.
  const opaque = unversioned.filter(({ image, pins }) => pins || !settled.has(image)).map(({ text }) => text);
  return { ...found, opaque };
}

/** Every text of a retargeting that names an image as it is now. */
export const imagesIn = ({ edits, unknown, opaque }: Retargeting): string[] => [
  ...edits.flatMap(({ from }) => from ?? []),
  ...unknown,
  ...opaque,
];
