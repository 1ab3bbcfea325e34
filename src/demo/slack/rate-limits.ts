import { type Clock, MINUTE, SECOND } from "../../runtime/clock.ts";
import { Refusal } from "./refusal.ts";

export interface Rate {
  /** One call is earned back in this time. */
  everyMs: number;
  burst: number;
  perChannel?: boolean;
}

// Slack publishes the sustained rates but not the bursts: https://docs.slack.dev/apis/web-api/rate-limits
const perMinute = (calls: number): Rate => ({ everyMs: MINUTE / calls, burst: calls });
export const TIER_2 = perMinute(20);
export const TIER_3 = perMinute(50);
export const TIER_4 = perMinute(100);
export const POSTING: Rate = { everyMs: SECOND, burst: 5, perChannel: true };

export class RateLimited extends Refusal {
  constructor(readonly retryAfter: number) {
    super("ratelimited", `retry after ${retryAfter} s`);
  }
}

/** Returns a function that counts one call under a key, or throws `RateLimited`. */
export function createRateLimiter(clock: Clock): (key: string, rate: Rate) => void {
  const paidOffAt = new Map<string, number>();
  return (key, { everyMs, burst }) => {
    const now = clock.now();
    const next = Math.max(paidOffAt.get(key) ?? now, now) + everyMs;
    const early = next - now - burst * everyMs;
    if (early > 0) throw new RateLimited(Math.ceil(early / SECOND));
    paidOffAt.set(key, next);
  };
}
