import type { z } from "zod";
import { didYouMean, list, Problem, quoted, section, value } from "./shapes.ts";
import * as values from "./values.ts";

/** The keys that tie clusters to each other. */

const SUBCOMMANDS = ["plan", "status", "history", "help", "rollback", "windows", "window", "freeze", "unfreeze"];

export const clusterName = value("a name", (name) => {
  if (SUBCOMMANDS.includes(name.toLowerCase())) {
    return new Problem(`${quoted(name)} is a subcommand, so a cluster cannot have that name.`);
  }
  if (/^[a-z\d]([\w.-]{0,61}[a-z\d])?$/i.test(name)) return name;
  return new Problem("A cluster's name is up to 63 letters and digits, with . _ or - only between them.");
});

export const after = section({ cluster: clusterName, soak: values.longDuration });

/** A ring is a list of clusters, or one cluster. */
export const rings = list(list(clusterName, "a list of clusters", 500), "a list of rings", 20).refine(
  (all) => all.length > 0 && all.every((ring) => ring.length > 0),
  "A group needs a ring, and each ring a cluster.",
);

interface Fleet {
  clusters: Record<string, { after?: { cluster: string } }>;
  groups: Record<string, string[][]>;
}

export function checkFleet({ clusters, groups }: Fleet, context: z.RefinementCtx): void {
  if (context.issues.length > 0) return;
  const known = new Map(Object.entries(clusters));
  const taken = new Set([...known.keys()].map((name) => name.toLowerCase()));
  const refuse = (path: (string | number)[], message: string) => context.addIssue({ code: "custom", path, message });
  const unknown = (name: string) => `There is no cluster ${quoted(name)}. ${didYouMean(name, [...known.keys()])}`;
  const before = (name: string) => known.get(name)?.after?.cluster;

  function forerunners(name: string): Set<string> {
    const found = new Set<string>();
    for (let one = before(name); one && !found.has(one); one = before(one)) found.add(one);
    return found;
  }

  for (const name of known.keys()) {
    const [first, path] = [before(name), ["clusters", name, "after", "cluster"]];
    if (first && !known.has(first)) refuse(path, unknown(first));
    else if (forerunners(name).has(name)) refuse(path, `This goes in a circle, so ${name} could never be upgraded.`);
  }
  for (const [group, all] of Object.entries(groups)) {
    if (taken.has(group.toLowerCase())) refuse(["groups", group], "A cluster or another group has this name.");
    taken.add(group.toLowerCase());
    const ringOf = new Map<string, number>();
    for (const [index, ring] of all.entries()) {
      for (const name of ring) {
        if (!known.has(name)) refuse(["groups", group, index], unknown(name));
        else if (ringOf.has(name)) refuse(["groups", group, index], `${name} is in this group twice.`);
        ringOf.set(name, index);
      }
    }
    for (const [name, index] of ringOf) {
      const late = [...forerunners(name)].find((one) => (ringOf.get(one) ?? -1) >= index);
      if (late) refuse(["groups", group, index], `${name} comes after ${late}, so ${late} needs an earlier ring.`);
    }
  }
}
