import { type Labels, selects } from "./labels.ts";
import { CORDON_TAINT, HOST_PORT, type NodeTerms, ONE, tolerates } from "./needs.ts";
import type { NodeFacts } from "./node.ts";
import type { Counts, Shape } from "./shapes.ts";

/** What one trial adds to the standing counts, which so need no undoing. */
export type Moves = Map<Counts, Counts>;

/** A node, and how much of each resource its pods take. */
export interface Seat {
  node: NodeFacts;
  labels: Labels;
  used: Counts;
}

const HOSTNAME = "kubernetes.io/hostname";

/** In the order in which they are tried, so that a later one means a node that came closer. */
export const OBSTACLES = [
  "no other node is in service",
  "its volume is on no other node",
  "no other node meets its node selector or affinity",
  "it does not tolerate the other nodes' taints",
  "its anti-affinity rules out the other nodes",
];

const meetsOne = (terms: NodeTerms, labels: Labels): boolean => terms.some((term) => selects(term, labels));

function add(counts: Counts, key: string, amount: number): void {
  counts.set(key, (counts.get(key) ?? 0) + amount);
}

const amountOf = (counts: Counts, key: string, moves?: Moves): number =>
  (counts.get(key) ?? 0) + (moves?.get(counts)?.get(key) ?? 0);

/** Books onto the standing counts, or only into a trial's moves. */
export function book({ requests, sides }: Shape, { used, labels }: Seat, sign: number, moves?: Moves): void {
  const page = (counts: Counts): Counts => {
    if (moves && !moves.has(counts)) moves.set(counts, new Map());
    return moves?.get(counts) ?? counts;
  };
  for (const [name, amount] of requests) add(page(used), name, sign * amount);
  for (const { topology, own } of sides) {
    const domain = labels[topology];
    if (domain !== undefined) add(page(own), domain, sign);
  }
}

export function roomFor(name: string, { node, used }: Seat, moves?: Moves): number {
  const total = node.allocatable?.[name] ?? (name.startsWith(HOST_PORT) ? ONE : node.allocatable ? 0 : Infinity);
  return total - amountOf(used, name, moves);
}

export const lacking = ({ requests }: Shape, seat: Seat, moves?: Moves): string | undefined =>
  requests.find(([name, amount]) => amount > 0 && amount > roomFor(name, seat, moves))?.[0];

/** An index of `OBSTACLES`, or 0 for none. Without moves, only what no drain of another node can change counts. */
export function obstacle({ needs, volumes, sides }: Shape, { node, labels }: Seat, moves?: Moves): number {
  if (!volumes.every((terms) => meetsOne(terms, labels))) return 1;
  if (!meetsOne(needs.nodes, labels)) return 2;
  if (!node.taints.every((taint) => taint.key === CORDON_TAINT.key || tolerates(needs.tolerations, taint))) return 3;
  const repelled = sides.some(({ topology, other }) => {
    const domain = labels[topology];
    return domain !== undefined && (moves || topology === HOSTNAME) && amountOf(other, domain, moves) > 0;
  });
  return repelled ? 4 : 0;
}

export const fits = (shape: Shape, seat: Seat, moves?: Moves): boolean =>
  !lacking(shape, seat, moves) && !obstacle(shape, seat, moves);
