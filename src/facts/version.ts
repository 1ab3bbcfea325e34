import semver from "semver";
import { UpkeelError } from "../runtime/errors.ts";

/** A version as asked for: one release, or with `patch` left out the newest release of a minor. */
export interface WantedVersion {
  minor: number;
  patch?: number;
}

const TYPED = /^v?1\.(\d{1,3})(?:\.(\d{1,3}|x))?\.?$/i;

export function parseWanted(typed: string): WantedVersion {
  const [, minor, patch] = TYPED.exec(typed.trim()) ?? [];
  if (minor) return { minor: Number(minor), patch: patch && /\d/.test(patch) ? Number(patch) : undefined };
  const numbers = typed.slice(0, 40).match(/\d{1,3}/g) ?? [];
  const guess = (numbers[0] === "1" ? numbers.slice(1, 3) : numbers.slice(0, 2)).join(".");
  throw new UpkeelError("bad-version", `"${typed.slice(0, 40)}" is not a Kubernetes release.`, {
    fix: `${guess ? `Did you mean v1.${guess}? ` : ""}A version looks like v1.30.9, or 1.30 for the newest patch.`,
  });
}

/** `v1.30.9` from any text that holds a version, such as an image name's tag or `Kubernetes v1.30.9`. */
export function versionIn(text: string): string | undefined {
  const found = /\bv?(\d+\.\d+\.\d+)/.exec(text);
  return found ? `v${found[1]}` : undefined;
}

/** The version in an image's tag. A registry's address or a digest is not taken for one. */
export const imageVersion = (image: string): string | undefined =>
  versionIn(/:([^:/@]+)(?:@.*)?$/.exec(image.replace(/@.*/, ""))?.[1] ?? "");

export const minorOf = (version: string): number => semver.minor(version);

export const isOlder = (version: string, than: string): boolean => semver.lt(version, than);

export const oldest = (versions: readonly string[]): string => versions.reduce((a, b) => (isOlder(b, a) ? b : a));

export const newest = (versions: readonly string[]): string => versions.reduce((a, b) => (isOlder(a, b) ? b : a));
