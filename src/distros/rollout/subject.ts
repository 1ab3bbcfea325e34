import pLimit from "p-limit";
import { notChecked } from "../../checks/check.ts";
import type { Finding } from "../../checks/finding.ts";
import type { Host } from "../../hosts/host.ts";
import { SIDE_BY_SIDE } from "../../planning/build.ts";
import { messageOf } from "../../runtime/errors.ts";
import { listed } from "../../runtime/words.ts";
import type { Rollout } from "./basis.ts";
import { machineOf, type VisitedFacts } from "./visits.ts";

/** A planned node whose machine answered. */
export interface Reached<Basis extends Rollout, Machine> {
  node: Basis["nodes"][number];
  machine: Machine;
  host: Host;
}

/** What the checks of a distribution with hosts are given, at least. */
export interface RolloutSubject {
  facts: VisitedFacts;
  basis: Rollout;
  /** The hops that the control plane has yet to finish. */
  hops: string[];
  /** `lacks` names the programs that jobs use and the machine does not have. */
  reached: Reached<Rollout, { machineId: string; lacks: string[] }>[];
}

export const reachedIn = <Basis extends Rollout, Machine>(
  facts: VisitedFacts<Machine>,
  basis: Basis,
  hosts: ReadonlyMap<string, Host>,
): Reached<Basis, Machine>[] =>
  basis.nodes.flatMap((node) => {
    const [machine, host] = [machineOf(facts, node.name), hosts.get(node.name)];
    return machine && host ? [{ node, machine, host }] : [];
  });

export const namesOf = (nodes: readonly { node: { name: string } }[]): string[] => nodes.map(({ node }) => node.name);

/** Reads on each of these nodes. Those where the read failed are in `gaps`, so that they are not taken to have passed. */
export async function readEach<One extends { node: { name: string } }, T>(
  about: string,
  nodes: readonly One[],
  read: (one: One) => Promise<T>,
): Promise<{ answers: (One & { answer: T })[]; gaps: Finding[] }> {
  const limit = pLimit(SIDE_BY_SIDE);
  const failed: One[] = [];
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
