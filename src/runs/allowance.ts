import { type Clock, formatDuration, MINUTE } from "../runtime/clock.ts";
import { UpkeelError } from "../runtime/errors.ts";
import type { Actor } from "./runs.ts";

export const REQUESTS_A_MINUTE = 30;

/** Counts a Slack user's requests that contact a cluster or post a card, and refuses those over the limit. */
export function allowance(clock: Clock): (actor: Actor) => void {
  const minutes = new Map<string, { endsAt: number; count: number }>();
  return ({ via, id }) => {
    if (via === "cli") return;
    const now = clock.now();
    // In the order in which they end.
    for (const [user, { endsAt }] of minutes) {
      if (endsAt > now) break;
      minutes.delete(user);
    }
    const minute = minutes.get(id) ?? { endsAt: now + MINUTE, count: 0 };
    minutes.set(id, minute);
    if (++minute.count <= REQUESTS_A_MINUTE) return;
    throw new UpkeelError("too-many-requests", `You are over the limit of ${REQUESTS_A_MINUTE} requests a minute.`, {
      fix: `Try again in ${formatDuration(minute.endsAt - now)}.`,
    });
  };
}
