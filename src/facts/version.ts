import compare from "semver/functions/compare.js";
import semverMinor from "semver/functions/minor.js";
import { UpkeelError } from "../runtime/errors.ts";

/** A version as asked for: one release, or with `patch` left out the newest release of a minor. */
export interface WantedVersion {
  minor: number;
  patch?: number;
  rc?: number;
  /** A distribution's own revision of the release, such as `rke2r1` or `k3s2`. */
  build?: string;
}

const TYPED = /^v?1\.(\d{1,3})(?:\.x|\.(\d{1,3})(?:(?:-rc(\d{1,3}))?[+-]((?:rke2r|k3s)\d{1,3}))?)?\.?$/i;

export function parseWanted(typed: string): WantedVersion {
  const [, minor, patch, rc, build] = TYPED.exec(typed.trim().replace(/%2B/i, "+")) ?? [];
  const number = (digits?: string): number | undefined => (digits ? Number(digits) : undefined);
  if (minor) return { minor: Number(minor), patch: number(patch), rc: number(rc), build: build?.toLowerCase() };
  const numbers = typed.slice(0, 40).match(/\d{1,3}/g) ?? [];
  const guess = (numbers[0] === "1" ? numbers.slice(1, 3) : numbers.slice(0, 2)).join(".");
  throw new UpkeelError("bad-version", `"${typed.slice(0, 40)}" is not a Kubernetes release.`, {
    fix: `${guess ? `Did you mean v1.${guess}? ` : ""}A version looks like v1.30.9, or 1.30 for the newest patch.`,
  });
}

/** `v1.30.9`, or `v1.30.9+rke2r1`, from any text that holds a version, such as `Kubernetes v1.30.9`. */
export function versionIn(text: string): string | undefined {
  const found = /\bv?(\d+\.\d+\.\d+(?:(?:-rc\d+)?\+(?:rke2r|k3s)\d+)?)/.exec(text);
  return found ? `v${found[1]}` : undefined;
}

/** The Kubernetes release that a distribution's version is built from. */
export const upstreamOf = (version: string): string => version.replace(/[-+].*/, "");

/** An RKE2 release candidate's kubelet and API server report the version without its `-rcN`. Those of k3s keep it. */
export const asReported = (version: string): string => version.replace(/-rc\d+(?=\+rke2)/, "");

export const isCandidate = (version: string): boolean => /-rc\d/.test(version);

/** The version in an image's tag. A registry's address or a digest is not taken for one. */
export const imageVersion = (image: string): string | undefined =>
  versionIn(/:([^:/@]+)(?:@.*)?$/.exec(image.replace(/@.*/, ""))?.[1] ?? "");

export const minorOf = (version: string): number => semverMinor(version);

const revisionOf = (version: string): number => Number(/\+(?:rke2r|k3s)(\d+)/.exec(version)?.[1]);

const candidateOf = (version: string): number => Number(/-rc(\d+)/.exec(version)?.[1] ?? Number.MAX_SAFE_INTEGER);

/**
 * Semver ignores revisions and puts `rc10` before `rc2`. A candidate belongs to its revision, and a version with no
 * revision ties with every revision.
 */
export const compareVersions = (a: string, b: string): number =>
  compare(upstreamOf(a), upstreamOf(b)) || revisionOf(a) - revisionOf(b) || candidateOf(a) - candidateOf(b);

export const isOlder = (version: string, than: string): boolean => compareVersions(version, than) < 0;

export const oldest = (versions: readonly string[]): string => versions.reduce((a, b) => (isOlder(b, a) ? b : a));

export const newest = (versions: readonly string[]): string => versions.reduce((a, b) => (isOlder(a, b) ? b : a));
