import { fits, type Moves, obstacle, roomFor, type Seat } from "./fit.ts";
import { append } from "./labels.ts";
import type { NodeTerms } from "./needs.ts";
import type { Shape } from "./shapes.ts";

function remembering<Key, Value>(make: (key: Key) => Value): (key: Key) => Value {
  const made = new Map<Key, Value>();
  return (key) => {
    const value = made.get(key) ?? make(key);
    made.set(key, value);
    return value;
  };
}

/** Ways to rule out most nodes without looking at them, which keeps a full or a pinned cluster from costing pods × nodes. */
export function narrowing(open: Seat[]) {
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

const demandsOf = ({ needs, volumes }: Shape): string => JSON.stringify([needs.tolerations, needs.nodes, volumes]);

/**
 * The most room left on any node, as of the last search that failed. Room only shrinks during a trial, so this settles
 * the next pod that may use the same nodes, whatever its size.
 */
export function ceilings(out: ReadonlySet<string>, moves: Moves) {
  const known = new Map<string, Map<string, number>>();
  return {
    measure(shape: Shape, pool: readonly Seat[]): void {
      const anyPod = { ...shape, sides: [] };
      const seats = pool.filter((seat) => !out.has(seat.node.name) && !obstacle(anyPod, seat));
      const most = (name: string): number => seats.reduce((top, seat) => Math.max(top, roomFor(name, seat, moves)), 0);
      known.set(demandsOf(shape), new Map(shape.requests.map(([name]) => [name, most(name)])));
    },
    exceeds(shape: Shape): boolean {
      const most = known.size ? known.get(demandsOf(shape)) : undefined;
      return shape.requests.some(([name, amount]) => amount > (most?.get(name) ?? Infinity));
    },
  };
}
