import type { Clock } from "../../runtime/clock.ts";

export interface VirtualClock extends Clock {
  /** Time stands still until the work is over. For real I/O, which the clock cannot tell from idleness. */
  during<T>(work: Promise<T>): Promise<T>;
}

interface VirtualClockOptions {
  start?: number;
  /** Calls `jump` once the program has had its turn before a jump of `ms`. Left out: when no promise is left to run. */
  pace?(jump: () => void, ms: number): void;
}

/** A clock that moves only by jumping to its next sleeper. Sleepers that are due together wake in the order they came. */
export function virtualClock(options: VirtualClockOptions = {}): VirtualClock {
  const { start = Date.UTC(2025, 0, 4, 2), pace = (jump) => setImmediate(jump) } = options;
  const sleepers: { at: number; wake(): void }[] = [];
  let now = start;
  let holds = 0;
  let pacing = false;

  function jump(): void {
    pacing = false;
    const next = holds ? undefined : sleepers.shift();
    if (!next) return;
    now = next.at;
    next.wake();
    goOn();
  }

  function goOn(): void {
    const [next] = sleepers;
    if (pacing || !next) return;
    pacing = true;
    pace(jump, next.at - now);
  }

  return {
    now: () => now,
    sleep: (ms, signal) =>
      new Promise((resolve, reject) => {
        signal?.throwIfAborted();
        function cancel(): void {
          sleepers.splice(sleepers.indexOf(sleeper), 1);
          reject(signal?.reason);
        }
        const sleeper = {
          at: now + Math.max(0, ms),
          wake() {
            signal?.removeEventListener("abort", cancel);
            resolve();
          },
        };
        sleepers.splice(sleepers.findLastIndex(({ at }) => at <= sleeper.at) + 1, 0, sleeper);
        signal?.addEventListener("abort", cancel, { once: true });
        goOn();
      }),
    during(work) {
      holds += 1;
      return work.finally(() => {
        holds -= 1;
        goOn();
      });
    },
  };
}
