import type { Config } from "../config/config.ts";
import { type Clock, HOUR } from "../runtime/clock.ts";
import { type WindowState, windowAt } from "../windows/weekly.ts";

/** Every tick asks for the window of every waiting run, and the answer holds until that window opens or closes. */
export function windowCache(config: Config, clock: Clock): (cluster: string) => WindowState {
  const known = new Map<string, { window: WindowState; from: number; until: number }>();
  return (cluster) => {
    const now = clock.now();
    const last = known.get(cluster);
    if (last && last.from <= now && now < last.until) return last.window;
    const window = windowAt(config.clusters[cluster]?.windows ?? [], now);
    known.set(cluster, { window, from: now, until: (window.open ? window.closesAt : window.opensAt) ?? now + HOUR });
    return window;
  };
}
