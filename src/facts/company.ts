import { isCharged } from "./budget.ts";
import { scheduler } from "./capacity.ts";
import type { ClusterFacts } from "./cluster.ts";
import { type Cover, coversOf } from "./cover.ts";
import { append } from "./labels.ts";
import type { NodeTerms } from "./needs.ts";
import { isEvictable, type Pod } from "./pod.ts";
import { needsAnotherNode } from "./storage.ts";

const ZONE = "topology.kubernetes.io/zone";

export interface Turnout {
  /** The nodes that are out for the run, and those of them whose drain is not over. */
  active: readonly string[];
  draining: readonly string[];
  /** Those that could go, in order. With none active, the first always does. */
  waiting: readonly string[];
  room: number;
  /** Whether the nodes are drained at all. */
  drains: boolean;
}

/** Which waiting nodes may join those that are out. */
export type Company = (turnout: Turnout) => string[];

export const zonesOf = ({ nodes }: Pick<ClusterFacts, "nodes">): Map<string, string | undefined> =>
  new Map(nodes.map(({ name, labels }) => [name, labels[ZONE]]));

/** Nodes go together if they are in one zone, queue for no budget that is used up, and leave room for their pods. */
export function companyIn(facts: ClusterFacts, reach: ReadonlyMap<string, NodeTerms>): Company {
  const zones = zonesOf(facts);
  const covers = coversOf(facts);
  const trial = scheduler(facts, reach);
  const leaving = new Map<string | undefined, Pod[]>();
  for (const pod of facts.pods) if (isEvictable(pod) && !pod.terminating) append(leaving, pod.node, pod);

  /** One entry for each disruption that the node's drain takes. */
  const chargesOf = (node: string): Cover[] =>
    (leaving.get(node) ?? []).flatMap((pod) => (covers.get(pod) ?? []).filter(({ budget }) => isCharged(budget, pod)));

  const stranded = (nodes: readonly string[]): number =>
    trial(new Set(nodes), nodes.flatMap((node) => leaving.get(node) ?? []).filter(needsAnotherNode)).length;

  const alone = new Map<string, number>();
  function strandedAlone(node: string): number {
    if (!alone.has(node)) alone.set(node, stranded([node]));
    return alone.get(node) ?? 0;
  }

  /** A pod that has nowhere to go in any case is no reason to go slowly. */
  function absorbs(nodes: readonly string[]): boolean {
    const count = stranded(nodes);
    return count === 0 || count <= nodes.reduce((sum, node) => sum + strandedAlone(node), 0);
  }

  return ({ active, draining, waiting, room, drains }) => {
    const zone = zones.get(active[0] ?? waiting[0] ?? "");
    const claimed = new Map<Cover, number>();
    const claim = (charges: Cover[]): void => {
      for (const cover of charges) claimed.set(cover, (claimed.get(cover) ?? 0) + 1);
    };
    for (const node of draining) claim(chargesOf(node));
    let chosen: string[] = [];
    for (const node of waiting) {
      if (chosen.length >= room) break;
      if (zones.get(node) !== zone) continue;
      const charges = drains ? chargesOf(node) : [];
      if (charges.some((cover) => (claimed.get(cover) ?? 0) >= Math.max(1, cover.spare))) continue;
      claim(charges);
      chosen.push(node);
    }
    const least = active.length ? 0 : 1;
    while (drains && chosen.length > least && !absorbs([...active, ...chosen])) {
      chosen = chosen.slice(0, Math.floor(chosen.length / 2));
    }
    return chosen;
  };
}
