import { minorOf } from "../../facts/version.ts";

/**
 * Kubelet flags that upstream removed once they had stopped doing anything, by the minor that refuses them. The kubelet
 * before runs as well without, so they can be dropped ahead of the swap. Any other removed flag is for a person to judge.
 */
const DEAD_FLAGS = { "container-runtime": 27, "pod-infra-container-image": 35 };

export const DEAD_FLAG_NAMES = Object.keys(DEAD_FLAGS);

/** Those of a node's flags that a kubelet of this version refuses. */
export const flagsToDrop = (flags: readonly string[], version: string): string[] =>
  Object.entries(DEAD_FLAGS).flatMap(([name, minor]) =>
    flags.includes(name) && minorOf(version) >= minor ? name : [],
  );
