import { type Stranded, scheduler } from "../facts/capacity.ts";
import { append } from "../facts/labels.ts";
import type { Pod } from "../facts/pod.ts";
import { needsAnotherNode } from "../facts/storage.ts";
import { listVolumeReach } from "../kube/volumes.ts";
import type { Prospect, Subject } from "./subject.ts";

/** The nodes that each stage has yet to drain, in order, and how many of them may be out at once. */
export const drainStages = ({ plan, drained }: Prospect): { nodes: string[]; limit: number }[] =>
  plan.stages.map(({ lanes, limit, outage }) => ({
    nodes: lanes
      .filter(({ target, steps }) => drained.has(target) && steps.some(({ kind }) => kind === "drain"))
      .map(({ target }) => target),
    limit: Math.min(limit, outage?.max ?? plan.rules.maxUnavailable),
  }));

export interface Drains {
  /** With only their own node out. */
  alone: Map<Pod, Stranded>;
  /** The further ones, with as many nodes out as the plan allows. */
  together: Map<Pod, Stranded>;
}

async function simulate(subject: Subject): Promise<Drains> {
  const { facts, evicted, api } = subject;
  const reach = evicted.some(({ claims }) => claims.length) ? await listVolumeReach(api) : new Map();
  const trial = scheduler(facts, reach);
  const leaving = new Map<string | undefined, Pod[]>();
  for (const pod of evicted.filter(needsAnotherNode)) append(leaving, pod.node, pod);
  const drain = (nodes: string[]): Stranded[] =>
    trial(
      new Set(nodes),
      nodes.flatMap((node) => leaving.get(node) ?? []),
    );
  // A node that is replaced has a successor, which comes first and takes its pods.
  const drainedHere = [...new Set(drainStages(subject).flatMap(({ nodes }) => nodes))];
  const alone = new Map(drainedHere.flatMap((node) => drain([node])).map((one) => [one.pod, one]));
  const waves = new Map<string, string[]>();
  for (const { nodes, limit } of drainStages(subject).filter(({ limit }) => limit > 1)) {
    for (let first = 0; first < nodes.length - 1; first += limit) {
      const wave = nodes.slice(first, first + limit);
      waves.set(wave.join(), wave);
    }
  }
  const more = [...waves.values()].flatMap(drain).filter(({ pod }) => !alone.has(pod));
  return { alone, together: new Map(more.map((one) => [one.pod, one])) };
}

const simulated = new WeakMap<Subject, Promise<Drains>>();

/** The pods that would have nowhere to go. Simulated once for all the checks of a subject. */
export function simulatedDrains(subject: Subject): Promise<Drains> {
  const drains = simulated.get(subject) ?? simulate(subject);
  simulated.set(subject, drains);
  return drains;
}
