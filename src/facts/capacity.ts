import type { ClusterFacts } from "./cluster.ts";
import { book, fits, lacking, type Moves, OBSTACLES, obstacle, roomFor, type Seat } from "./fit.ts";
import { append } from "./labels.ts";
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

function remembering<Key, Value>(make: (key: Key) => Value): (key: Key) => Value {
  const made = new Map<Key, Value>();
  return (key) => {
    const value = made.get(key) ?? make(key);
    made.set(key, value);
    return value;
  };
}

/** Ways to rule out most nodes without looking at them, which keeps a full or a pinned cluster from costing pods × nodes. */
function narrowing(open: Seat[]) {
  const byLabel = new Map<string, Seat[]>();
  for (const seat of open)
    for (const [key, value] of Object.entries(seat.labels)) append(byLabel, `${key}=${value}`, seat);
  const labelled = ([term = [], ...others]: NodeTerms): Seat[][] =>
    (others.length ? [] : term)
      .filter(({ operator, values }) => operator === "In" && values.length === 1)
      .map(({ key, values }) => byLabel.get(`${key}=${values[0]}`) ?? []);

  /** The nodes with the rarest label that it demands, and the obstacle that rules out the rest. */
  const poolOf = remembering(({ volumes, needs }: Shape) =>
    [
      ...volumes.flatMap(labelled).map((seats) => ({ seats, others: 1 })),
      ...labelled(needs.nodes).map((seats) => ({ seats, others: 2 })),
    ].reduce((a, b) => (b.seats.length < a.seats.length ? b : a), { seats: open, others: 0 }),
  );

  const roomiest = remembering((name: string) =>
    open.map((seat) => ({ seat, room: roomFor(name, seat) })).sort((a, b) => b.room - a.room || 0),
  );

  function fewest(shape: Shape): Seat[] {
    const { seats } = poolOf(shape);
    const asked = shape.requests.map(([name, amount]) => ({ amount, ranked: roomiest(name) }));
    for (let rank = 0; rank < seats.length; rank++) {
      const scarce = asked.find(({ amount, ranked }) => amount > 0 && (ranked[rank]?.room ?? 0) < amount);
      if (scarce) return scarce.ranked.slice(0, rank).map(({ seat }) => seat);
    }
    return seats;
  }

  /** The nodes that would take it before any pod has moved. */
  const shortlistOf = remembering((shape: Shape) => fewest(shape).filter((seat) => fits(shape, seat)));
  return { poolOf, shortlistOf };
}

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
    const verdicts = new Map<Shape, Omit<Stranded, "pod">>();

    function firstFit(shape: Shape, among: readonly Seat[], tries = among.length): Seat | undefined {
      for (let left = Math.min(tries, among.length); left > 0; left--) {
        const seat = among[turn++ % among.length];
        if (seat && !out.has(seat.node.name) && fits(shape, seat, moves)) return seat;
      }
      return undefined;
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
      const seat = verdicts.has(shape)
        ? undefined
        : (firstFit(shape, poolOf(shape).seats, QUICK_TRIES) ?? firstFit(shape, shortlistOf(shape)));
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
