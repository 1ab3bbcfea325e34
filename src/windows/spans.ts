/** In milliseconds since the epoch. It includes its first instant and not its last. */
export interface Span {
  from: number;
  to: number;
}

export const ALWAYS: Readonly<Span> = { from: Number.NEGATIVE_INFINITY, to: Number.POSITIVE_INFINITY };

export const overlap = (a: Span, b: Span): boolean => a.from < b.to && b.from < a.to;

/** In order, with spans that touch or overlap made one. */
export function merge(spans: readonly Span[]): Span[] {
  const merged: Span[] = [];
  for (const { from, to } of spans.toSorted((a, b) => a.from - b.from)) {
    const last = merged.at(-1);
    if (last && from <= last.to) last.to = Math.max(last.to, to);
    else merged.push({ from, to });
  }
  return merged;
}

/** What is left of a span, in order. */
export function without(span: Span, cuts: readonly Span[]): Span[] {
  const holes = merge(cuts.filter((cut) => overlap(cut, span)));
  return [span.from, ...holes.map(({ to }) => to)]
    .map((from, index) => ({ from, to: holes[index]?.from ?? span.to }))
    .filter(({ from, to }) => from < to);
}
