import type { Config } from "../config/config.ts";
import { type Clock, HOUR } from "../runtime/clock.ts";
import { type WindowState, windowAt } from "../windows/weekly.ts";

/**
 * Every tick asks for the window of every waiting run, and the answer holds until that window opens or closes.
 * Clusters with the same schedule share an answer, since each takes milliseconds of time-zone arithmetic.
 */
export function windowCache(config: Config, clock: Clock): (cluster: string) => WindowState {
  const known = new Map<string, { window: WindowState; from: number; until: number }>();
  return (cluster) => {
    const now = clock.now();
    const windows = config.clusters[cluster]?.windows ?? [];
    const schedule = JSON.stringify(windows);
    const last = known.get(schedule);
    if (last && last.from <= now && now < last.until) return last.window;
    const window = windowAt(windows, now);
    known.set(schedule, { window, from: now, until: (window.open ? window.closesAt : window.opensAt) ?? now + HOUR });
    return window;
  };
}
