import type { ClusterFacts } from "./cluster.ts";
import { book, fits, lacking, type Moves, OBSTACLES, obstacle, type Seat } from "./fit.ts";
import { ceilings, narrowing } from "./narrowing.ts";
import { HOST_PORT, NODE_NAME, type NodeTerms } from "./needs.ts";
import { isCordonedByOthers } from "./node.ts";
import type { Pod } from "./pod.ts";
import { type Shape, shapesOf } from "./shapes.ts";

/** A pod that no node would take. */
export interface Stranded {
  pod: Pod;
  /** What stood in the way on the node that came closest. */
  why: string;
  /** More nodes, or preempting other pods, would help. */
  forRoom: boolean;
}

/** Nodes that are out together, and the pods that leave them. */
export type Trial = (out: ReadonlySet<string>, leaving: readonly Pod[]) => Stranded[];

const QUICK_TRIES = 8;

function describeLack(resource: string): string {
  if (resource.startsWith(HOST_PORT)) return `${resource} is taken on the other nodes`;
  return resource === "pods"
    ? "the other nodes are at their limit of pods"
    : `too little ${resource} is free elsewhere`;
}

/**
 * A scheduler with the hard rules only, which takes the nodes in turn and the hardest pods first. Each trial starts
 * from the cluster as it stands. Pods of negative priority hold no room, since any ordinary pod preempts them.
 */
export function scheduler({ nodes, pods }: ClusterFacts, reach: ReadonlyMap<string, NodeTerms>): Trial {
  const seats = new Map(
    nodes.map((node): [string, Seat] => [
      node.name,
      { node, labels: { ...node.labels, [NODE_NAME]: node.name }, used: new Map() },
    ]),
  );
  const shapes = shapesOf(
    pods.filter(({ finished, terminating, needs }) => !finished && !terminating && needs.priority >= 0),
    reach,
  );
  const bookAtHome = (pod: Pod, shape: Shape, sign: number, moves?: Moves): void => {
    const seat = seats.get(pod.node ?? "");
    if (seat) book(shape, seat, sign, moves);
  };
  for (const [pod, shape] of shapes) bookAtHome(pod, shape, 1);
  const { poolOf, shortlistOf } = narrowing(
    [...seats.values()].filter(({ node }) => node.ready && !isCordonedByOthers(node)),
  );
  let turn = 0;

  return (out, leaving) => {
    const moves: Moves = new Map();
    const ceiling = ceilings(out, moves);
    const verdicts = new Map<Shape, Omit<Stranded, "pod">>();

    function firstFit(shape: Shape, among: readonly Seat[], tries = among.length): Seat | undefined {
      for (let left = Math.min(tries, among.length); left > 0; left--) {
        const seat = among[turn++ % among.length];
        if (seat && !out.has(seat.node.name) && fits(shape, seat, moves)) return seat;
      }
      return undefined;
    }

    function place(shape: Shape): Seat | undefined {
      if (verdicts.has(shape) || ceiling.exceeds(shape)) return undefined;
      const pool = poolOf(shape).seats;
      const seat = firstFit(shape, pool, QUICK_TRIES) ?? firstFit(shape, shortlistOf(shape));
      // Measuring looks at every node, which pays only after a search that looked at many.
      if (!seat && shortlistOf(shape).length > pool.length / 4) ceiling.measure(shape, pool);
      return seat;
    }

    const explain = (shape: Shape): Omit<Stranded, "pod"> => {
      const pool = poolOf(shape);
      let furthest = pool.others;
      for (const seat of pool.seats) {
        if (out.has(seat.node.name)) continue;
        const met = obstacle(shape, seat, moves);
        if (!met) return { why: describeLack(lacking(shape, seat, moves) ?? ""), forRoom: true };
        furthest = Math.max(furthest, met);
      }
      return { why: OBSTACLES[furthest] ?? "", forRoom: false };
    };

    const queue = leaving.flatMap((pod) => {
      const shape = shapes.get(pod);
      return shape ? { pod, shape, choice: poolOf(shape).seats.length, size: shape.needs.requests.memory ?? 0 } : [];
    });
    for (const { pod, shape } of queue) bookAtHome(pod, shape, -1, moves);
    queue.sort((a, b) => b.shape.needs.priority - a.shape.needs.priority || a.choice - b.choice || b.size - a.size);
    return queue.flatMap(({ pod, shape }) => {
      const seat = place(shape);
      if (seat) {
        book(shape, seat, 1, moves);
        return [];
      }
      const verdict = verdicts.get(shape) ?? explain(shape);
      verdicts.set(shape, verdict);
      return { pod, ...verdict };
    });
  };
}
