import { ALWAYS, merge, overlap, type Span, without } from "./spans.ts";
import { stateOf, type WeeklyWindow, type WindowState, weeklySpan } from "./weekly.ts";

export interface Freeze extends Span {
  id: string;
  reason: string;
}

export interface OneOff extends Span {
  /** The ids of the freezes that its approvers saw. Any other freeze beats it. */
  beats: readonly string[];
}

/** With no weekly windows, any time outside a freeze will do. */
export interface Schedule {
  weekly: readonly WeeklyWindow[];
  oneOffs: readonly OneOff[];
  freezes: readonly Freeze[];
}

export interface ScheduleState extends WindowState {
  /** Of the freezes in force, the one that ends last. Null in an emergency window, which has beaten them. */
  freeze: Freeze | null;
}

/** Earliest first. */
export const freezesDuring = <F extends Freeze>(freezes: readonly F[], span: Span): F[] =>
  freezes.filter((freeze) => overlap(freeze, span)).sort((a, b) => a.from - b.from);

/** Finds the stretch of open time that holds an instant, or else the first one after it. */
function stretchesOf({ weekly, oneOffs, freezes }: Schedule): (at: number) => Span | undefined {
  const thaws = without(ALWAYS, freezes);
  const unbeaten = ({ beats }: OneOff) => freezes.filter(({ id }) => !beats.includes(id));
  const extras = merge(oneOffs.flatMap((oneOff) => without(oneOff, unbeaten(oneOff))));

  function weeklyPiece(at: number): Span | undefined {
    for (const thaw of thaws.filter(({ to }) => to > at)) {
      const span = weeklySpan(weekly, Math.max(at, thaw.from));
      if (span && overlap(span, thaw)) return { from: Math.max(span.from, thaw.from), to: Math.min(span.to, thaw.to) };
    }
    return undefined;
  }

  const pieceAt = (at: number) =>
    merge([weeklyPiece(at), extras.find(({ to }) => to > at)].filter((piece) => piece !== undefined))[0];

  function holding(at: number): Span | undefined {
    const piece = Number.isFinite(at) ? pieceAt(at) : undefined;
    return piece && piece.from <= at ? piece : undefined;
  }

  return (at) => {
    const stretch = pieceAt(at);
    if (!stretch) return undefined;
    for (let next = holding(stretch.to); next; next = holding(next.to)) stretch.to = next.to;
    for (let last = holding(stretch.from - 1); last; last = holding(last.from - 1)) stretch.from = last.from;
    return stretch;
  };
}

/** A freeze beats the weekly windows, and every one-off window that does not name it. Windows that touch are one. */
export function stateAt(schedule: Schedule, now: number): ScheduleState {
  const state = stateOf(stretchesOf(schedule)(now), now);
  const inForce = state.open ? [] : freezesDuring(schedule.freezes, { from: now, to: now + 1 });
  return { ...state, freeze: inForce.sort((a, b) => b.to - a.to)[0] ?? null };
}

/** The window that is open and those after it, as the freezes leave them: at most `count`. */
export function upcoming(schedule: Schedule, now: number, count: number): WindowState[] {
  const stretchAt = stretchesOf(schedule);
  const windows: WindowState[] = [];
  for (let at = now; windows.length < count && Number.isFinite(at); ) {
    const stretch = stretchAt(at);
    if (!stretch) break;
    windows.push(stateOf(stretch, now));
    at = stretch.to;
  }
  return windows;
}
