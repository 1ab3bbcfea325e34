import { isOlder, minorOf, upstreamOf } from "../../facts/version.ts";
import { FLAVOURS, type Flavour } from "./flavour.ts";

/**
 * etcd 3.6 arrives in a patch release, and members that were removed can come back unless every member ran 3.5.26
 * first: https://docs.rke2.io/release-notes/v1.33.X. k3s is released in step, and a gate asks etcd itself before the hop.
 */
export const ETCD_NEEDED = "3.5.26";

export const hasEtcd36 = (version: string): boolean => !isOlder(upstreamOf(version), "v1.33.11");

/** The patches of 1.33 that may serve as the stepping stone, best first. */
export const STONE_PATCHES = [10, 9, 8, 7];

export function isStone(flavour: Flavour, version: string): boolean {
  const first = { 32: "v1.32.11", 33: "v1.33.7" }[minorOf(version)];
  return !!first && !hasEtcd36(version) && !isOlder(version, `${first}+${FLAVOURS[flavour].build}3`);
}

/** The hop that brings 3.6, if the servers would come to it from a release with too old an etcd. */
export function unsafeHop(flavour: Flavour, from: string, hops: readonly string[]): string | undefined {
  const index = hops.findIndex(hasEtcd36);
  const before = hops[index - 1] ?? from;
  return hasEtcd36(before) || isStone(flavour, before) ? undefined : hops[index];
}

/** The stone takes the place of a hop through 1.33, and comes before a target in it. */
export const overStone = (hops: readonly string[], stone: string): string[] => [
  ...hops.filter((hop) => minorOf(hop) < 33),
  stone,
  ...hops.filter((hop) => minorOf(hop) > 33 || hop === hops.at(-1)),
];

/** Whether a server can go from one to the other and back on the same data. */
export const isReversible = (a: string, b: string, etcd: boolean): boolean =>
  minorOf(a) === minorOf(b) && (!etcd || hasEtcd36(a) === hasEtcd36(b));
