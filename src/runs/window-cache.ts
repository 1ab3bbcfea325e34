import type { Config } from "../config/config.ts";
import { type Clock, DAY } from "../runtime/clock.ts";
import type { Exception } from "../store/tickets.ts";
import { upcoming } from "../windows/schedule.ts";
import type { WindowState } from "../windows/weekly.ts";
import { freezesWithin, timetableOf, windowIn } from "./calendar.ts";
import type { FreezeView } from "./ticket-view.ts";
import type { WindowView } from "./view.ts";

/** Enough to see a whole week of a cluster with four windows a day. */
const WINDOWS_IN_SIGHT = 30;
/** Several times the limit on clusters, so that only timetables that are gone are lost. */
const MOST_KEPT = 2000;

const UNLISTED: WindowView = { open: false, opensAt: null, closesAt: null, unlisted: true };

export interface Outlook {
  now: number;
  window: WindowView;
  /** The freezes that an emergency window is beating now. */
  beaten: FreezeView[];
  /** The open window and those after it. Costly the first time. */
  ahead(): WindowState[];
}

/** A run is one: it is read together with its cluster's exceptions, so every replica sees a freeze at once. */
export interface Scheduled {
  cluster: string;
  exceptions: readonly Exception[];
}

/**
 * Every tick asks for the window of every waiting run, and the answer holds until a window or a freeze starts or ends.
 * Answers are kept under the whole timetable, so clusters share them and a change to it finds none.
 */
export function windowCache(parts: { config: Config; clock: Clock }): (subject: Scheduled) => Outlook {
  const known = new Map<string, { outlook: Outlook; until: number }>();
  return ({ cluster, exceptions }) => {
    const now = parts.clock.now();
    const config = parts.config.clusters[cluster];
    if (!config) return { now, window: UNLISTED, beaten: [], ahead: () => [] };
    const timetable = timetableOf(config, exceptions);
    const key = JSON.stringify(timetable);
    const last = known.get(key);
    if (last && last.outlook.now <= now && now < last.until) return { ...last.outlook, now };

    const window = windowIn(timetable, now);
    const beaten = window.open ? freezesWithin(timetable, now, now + 1) : [];
    let ahead: WindowState[] | undefined;
    const outlook = { now, window, beaten, ahead: () => (ahead ??= upcoming(timetable, now, WINDOWS_IN_SIGHT)) };
    const turns = [window.opensAt, window.closesAt, ...timetable.freezes.flatMap(({ from, to }) => [from, to])];
    const until = Math.min(now + DAY, ...turns.map((at) => (at !== null && at > now ? at : Infinity)));
    if (known.size >= MOST_KEPT) known.clear();
    known.set(key, { outlook, until });
    return outlook;
  };
}
