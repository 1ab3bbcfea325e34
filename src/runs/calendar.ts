import type { ClusterConfig } from "../config/config.ts";
import type { Exception } from "../store/tickets.ts";
import { type Schedule, stateAt, upcoming } from "../windows/schedule.ts";
import type { Calendar } from "./control.ts";
import type { FreezeView } from "./ticket-view.ts";
import type { WindowView } from "./view.ts";

const WINDOWS_LISTED = 5;

/** All that decides when a cluster may be changed. */
export interface Timetable extends Schedule {
  /** `freezes`, as people see them. Soonest first. */
  shown: FreezeView[];
}

export function timetableOf(cluster: ClusterConfig, exceptions: readonly Exception[]): Timetable {
  const shown: FreezeView[] = [
    ...cluster.freezes.map(({ id, from, to, reason }) => ({ id, start: from, end: to, reason })),
    ...exceptions.flatMap(({ id, details: { kind, start, end }, reason, requester }) =>
      kind === "freeze" ? [{ id: `ticket-${id}`, start, end, reason, by: requester }] : [],
    ),
  ].sort((a, b) => a.start - b.start);
  return {
    weekly: cluster.windows,
    oneOffs: exceptions.flatMap(({ details }) =>
      details.kind === "window"
        ? [{ from: details.start, to: details.end, beats: details.beats.map(({ id }) => id) }]
        : [],
    ),
    freezes: shown.map(({ id, start, end, reason }) => ({ id, from: start, to: end, reason })),
    shown,
  };
}

export const freezesWithin = ({ shown }: Timetable, start: number, end: number): FreezeView[] =>
  shown.filter((freeze) => freeze.start < end && start < freeze.end);

export function windowIn(timetable: Timetable, at: number): WindowView {
  const { freeze, ...state } = stateAt(timetable, at);
  if (!freeze) return state;
  // Inside an emergency window, the freeze to name is one that it does not beat.
  const beaten = timetable.oneOffs.flatMap(({ from, to, beats }) => (from <= at && at < to ? beats : []));
  const unbeaten = freezesWithin(timetable, at, at + 1).filter(({ id }) => !beaten.includes(id));
  const last = timetable.shown.find(({ id }) => id === freeze.id);
  return { ...state, freeze: beaten.includes(freeze.id) ? (unbeaten[0] ?? last) : last };
}

/** `exceptions` come from `exceptionsOf`, and are none where there is no database. */
export function calendarOf(cluster: ClusterConfig, exceptions: readonly Exception[], at: number): Calendar {
  const timetable = timetableOf(cluster, exceptions);
  return {
    cluster: cluster.name,
    window: windowIn(timetable, at),
    upcoming: upcoming(timetable, at, WINDOWS_LISTED).map(({ opensAt, closesAt }) => ({
      start: opensAt,
      end: closesAt,
    })),
    freezes: freezesWithin(timetable, at, Infinity),
    oneOffs: exceptions.flatMap(({ id, details, reason }) =>
      details.kind === "window" && details.end > at
        ? [{ ticketId: id, start: details.start, end: details.end, reason, emergency: details.beats.length > 0 }]
        : [],
    ),
  };
}
