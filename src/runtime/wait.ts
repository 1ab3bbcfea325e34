import { type Clock, formatDuration } from "./clock.ts";
import { isTransient, messageOf, UpkeelError } from "./errors.ts";

/** A probe's answer while its condition does not hold. */
export class NotYet {
  constructor(readonly why: string) {}
}

export interface Wait {
  /** Reads after "waiting for". */
  what: string;
  timeoutMs: number;
  everyMs: number;
}

export type Probe<T> = () => Promise<T | NotYet>;

/** Probes until the condition holds. A transient error counts as not yet; the deadline names the last reason. */
export async function waitFor<T>(
  { what, timeoutMs, everyMs }: Wait,
  probe: Probe<T>,
  { clock, signal, report }: { clock: Clock; signal?: AbortSignal; report?: (note: string) => Promise<void> },
): Promise<T> {
  const deadline = clock.now() + timeoutMs;
  for (;;) {
    signal?.throwIfAborted();
    // Judged before the probe, so that a process that was frozen looks once more before it gives up.
    const last = clock.now() >= deadline;
    const answer = await probe().catch((error: unknown) => {
      if (isTransient(error)) return new NotYet(messageOf(error));
      throw error;
    });
    if (!(answer instanceof NotYet)) return answer;
    if (last) {
      throw new UpkeelError(
        "deadline",
        `Gave up after ${formatDuration(timeoutMs)} waiting for ${what}: ${answer.why}`,
      );
    }
    await report?.(`Waiting for ${what}: ${answer.why}`);
    await clock.sleep(everyMs, signal);
  }
}

/**
 * A probe that passes once `look` has given the same fingerprint, without a break, for `holdMs`.
 */
export function holdingStill(clock: Clock, holdMs: number, look: Probe<string>): Probe<undefined> {
  let held: { fingerprint: string; since: number } | undefined;
  return async () => {
    const before = held;
    held = undefined;
    const fingerprint = await look();
    if (fingerprint instanceof NotYet) return fingerprint;
    held = before?.fingerprint === fingerprint ? before : { fingerprint, since: clock.now() };
    if (clock.now() - held.since >= holdMs) return undefined;
    return new NotYet(`healthy, and has to stay so for ${formatDuration(holdMs)}`);
  };
}
