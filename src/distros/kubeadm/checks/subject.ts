import pLimit from "p-limit";
import { notChecked } from "../../../checks/check.ts";
import type { Finding } from "../../../checks/finding.ts";
import type { Host } from "../../../hosts/host.ts";
import { SIDE_BY_SIDE } from "../../../planning/build.ts";
import type { Clock } from "../../../runtime/clock.ts";
import { messageOf } from "../../../runtime/errors.ts";
import { listed } from "../../../runtime/words.ts";
import { machineOf } from "../../rollout/visits.ts";
import type { Basis, PlannedNode } from "../basis.ts";
import type { KubeadmFacts } from "../facts.ts";
import type { Machine } from "../node/machine.ts";

/** A planned node whose machine answered. */
export interface Reached {
  node: PlannedNode;
  machine: Machine;
  host: Host;
}

/** What kubeadm's own checks are given. */
export interface Subject {
  facts: KubeadmFacts;
  basis: Basis;
  /** The hops that the control plane has yet to finish. */
  hops: string[];
  /** Whether staging has been done. */
  staged: boolean;
  /** Whether images come from archives beside the bot. */
  airGapped: boolean;
  reached: Reached[];
  clock: Clock;
}

export const reachedIn = (facts: KubeadmFacts, basis: Basis, hosts: ReadonlyMap<string, Host>): Reached[] =>
  basis.nodes.flatMap((node) => {
    const [machine, host] = [machineOf(facts, node.name), hosts.get(node.name)];
    return machine && host ? [{ node, machine, host }] : [];
  });

export const namesOf = (nodes: readonly Reached[]): string[] => nodes.map(({ node }) => node.name);

/** Reads on each of these nodes. Those where the read failed are in `gaps`, so that they are not taken to have passed. */
export async function readEach<T>(
  about: string,
  nodes: readonly Reached[],
  read: (one: Reached) => Promise<T>,
): Promise<{ answers: (Reached & { answer: T })[]; gaps: Finding[] }> {
  const limit = pLimit(SIDE_BY_SIDE);
  const failed: Reached[] = [];
  let why = "";
  const reads = nodes.map((one) =>
    limit(read, one).then(
      (answer) => [{ ...one, answer }],
      (error: unknown) => {
        failed.push(one);
        why ||= messageOf(error);
        return [];
      },
    ),
  );
  const answers = (await Promise.all(reads)).flat();
  return { answers, gaps: failed.length ? [notChecked(`${about} on ${listed(namesOf(failed))}`, why)] : [] };
}
