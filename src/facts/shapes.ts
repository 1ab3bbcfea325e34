import { indexBySelector } from "./labels.ts";
import type { Aversion, Needs, NodeTerms } from "./needs.ts";
import type { Pod } from "./pod.ts";

export type Counts = Map<string, number>;

/** Pods on one side keep those on the other out of their domain. Both are counted by domain. */
interface Rule extends Aversion {
  id: number;
  holders: Counts;
  selected: Counts;
}

/** What the pods that the scheduler cannot tell apart share. */
export interface Shape {
  needs: Needs;
  requests: [string, number][];
  /** The nodes that can reach each of its volumes. */
  volumes: NodeTerms[];
  /** The anti-affinity rules that it is on a side of. */
  sides: { topology: string; own: Counts; other: Counts }[];
}

export function shapesOf(pods: readonly Pod[], reach: ReadonlyMap<string, NodeTerms>): Map<Pod, Shape> {
  const rules = new Map<string, Rule>();
  const ruleOf = (aversion: Aversion): Rule => {
    const key = JSON.stringify(aversion);
    const rule = rules.get(key) ?? { ...aversion, id: rules.size, holders: new Map(), selected: new Map() };
    rules.set(key, rule);
    return rule;
  };
  const kinds = new Map(
    [...new Set(pods.map(({ needs }) => needs))].map((needs, id) => [needs, { id, held: needs.aversions.map(ruleOf) }]),
  );
  const selecting = indexBySelector(rules.values());
  const shapes = new Map<string, Shape>();
  const shapeOf = (pod: Pod): Shape => {
    const { id, held = [] } = kinds.get(pod.needs) ?? {};
    const against = selecting(pod);
    const volumes = pod.claims.map((claim) => reach.get(`${pod.namespace}/${claim}`)).filter((terms) => !!terms);
    const key = JSON.stringify([id, against.map((rule) => rule.id), volumes]);
    const shape = shapes.get(key) ?? {
      needs: pod.needs,
      requests: Object.entries(pod.needs.requests),
      volumes,
      sides: [
        ...held.map(({ topology, holders, selected }) => ({ topology, own: holders, other: selected })),
        ...against.map(({ topology, holders, selected }) => ({ topology, own: selected, other: holders })),
      ],
    };
    shapes.set(key, shape);
    return shape;
  };
  return new Map(pods.map((pod) => [pod, shapeOf(pod)]));
}
