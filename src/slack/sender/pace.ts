import { type Clock, SECOND } from "../../runtime/clock.ts";

/** One call is earned back every `everyMs`, and `burst` calls can be saved up. */
export interface Rate {
  everyMs: number;
  burst: number;
}

const LONGEST_BACKOFF = 30 * SECOND;

/** When each named thing may next be done. A name is dropped once it no longer delays anything. */
export function createPace(clock: Clock) {
  const times = new Map<string, number>();
  const failures = new Map<string, number>();
  const timeOf = (name: string) => times.get(name) ?? 0;
  const hold = (name: string, ms: number) => void times.set(name, clock.now() + ms);

  return {
    hold,
    heldUntil: timeOf,
    isHeld: (name: string) => timeOf(name) > clock.now(),
    affordableAt: (budget: string, { everyMs, burst }: Rate) => timeOf(budget) - (burst - 1) * everyMs,
    spend: (budget: string, { everyMs }: Rate) =>
      void times.set(budget, Math.max(timeOf(budget), clock.now()) + everyMs),
    /** Holds the name for twice as long as after its last failure. */
    backOff(name: string): void {
      const count = (failures.get(name) ?? 0) + 1;
      failures.set(name, count);
      hold(name, Math.min(SECOND * 2 ** (count - 1), LONGEST_BACKOFF));
    },
    failures: (name: string) => failures.get(name) ?? 0,
    succeeded: (name: string) => void failures.delete(name),
    prune() {
      for (const [name, time] of times) if (time < clock.now()) times.delete(name);
    },
  };
}
