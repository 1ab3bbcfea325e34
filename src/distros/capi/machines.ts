import type { NodeFacts } from "../../facts/node.ts";
import { compareVersions, isOlder, upstreamOf } from "../../facts/version.ts";
import type { Group } from "./groups.ts";
import type { Machine } from "./objects.ts";

export type Nodes = ReadonlyMap<string, NodeFacts>;

export const byName = (nodes: readonly NodeFacts[]): Nodes => new Map(nodes.map((node) => [node.name, node]));

/** A node that has registered and not yet reported has no version, and tells nothing. */
function nodeOf(machine: Machine, nodes: Nodes): NodeFacts | undefined {
  const node = nodes.get(machine.node ?? "");
  return node?.version === "v0.0.0" ? undefined : node;
}

/** Early RKE2 providers left the revision out of a Machine's version, and then only its node has it. */
export function versionOf(machine: Machine, nodes: Nodes): string {
  const running = nodeOf(machine, nodes)?.version;
  return running && upstreamOf(running) === machine.version ? running : machine.version;
}

export const isUp = (machine: Machine, nodes: Nodes): boolean => !machine.deleting && !!nodeOf(machine, nodes)?.ready;

/** The version that the machine's kubelet has, if it is not the one that the machine was made for. */
export function strayKubelet(machine: Machine, nodes: Nodes): string | undefined {
  const running = nodeOf(machine, nodes)?.version;
  return running && compareVersions(running, machine.version) !== 0 ? running : undefined;
}

/** A commit may have gone further than the step that waits for it. */
export const fits = (version: string, wanted: string, direction: "up" | "down"): boolean =>
  direction === "up" ? !isOlder(version, wanted) : !isOlder(wanted, version);

/** How far a group's machines are on their way to a version. */
export function tally({ machines }: Group, nodes: Nodes, wanted: string, direction: "up" | "down") {
  const old = machines.filter((machine) => !fits(versionOf(machine, nodes), wanted, direction));
  const fresh = machines.filter((machine) => !machine.deleting && !old.includes(machine));
  return {
    old,
    up: fresh.filter((machine) => isUp(machine, nodes)),
    coming: fresh.filter((machine) => !isUp(machine, nodes)),
  };
}

/** Reads as a clause. */
export function describeMachine(machine: Machine, nodes: Nodes): string {
  const why = (conditions: RegExp): string => {
    const line = machine.troubles.find((one) => conditions.test(one));
    return line ? ` (${line.slice(0, 300)})` : "";
  };
  if (machine.deleting) return `${machine.name} is being drained and deleted${why(/^(Deleting|DrainingSucceeded)=/)}`;
  if (!machine.node) return `${machine.name} has no Node yet${why(/^(Bootstrap\w*|Infrastructure)Ready=/)}`;
  return `${machine.name} has a Node that is not Ready: ${nodes.get(machine.node)?.troubles.join("; ") ?? "it is gone"}`;
}
