import { IANAZone } from "luxon";
import { z } from "zod";
import type { GroupLookup, NameLookup } from "../runs/runs.ts";
import { type Clock, MINUTE, systemClock } from "../runtime/clock.ts";
import { messageOf, UpkeelError } from "../runtime/errors.ts";
import { botClient, type Env, refusalOf } from "./client.ts";

const FRESH_FOR = MINUTE;

const listing = z.object({ users: z.array(z.string()) });
const user = z.object({ name: z.string(), real_name: z.string().optional(), tz: z.string().nullish() });

/** Keeps each answer for a minute. A failure is not kept. */
function remembered<T>(clock: Clock, ask: (id: string) => Promise<T>): (id: string) => Promise<T> {
  const cache = new Map<string, { at: number; answer: Promise<T> }>();
  return (id) => {
    const known = cache.get(id);
    if (known && clock.now() - known.at < FRESH_FOR) return known.answer;
    const answer = ask(id);
    cache.set(id, { at: clock.now(), answer });
    answer.catch(() => cache.delete(id));
    return answer;
  };
}

/** The members of a user group, at most a minute old. It throws when Slack cannot say. */
export function groupLookup(env: Env, clock: Clock = systemClock): GroupLookup {
  const client = botClient(env);
  return remembered(clock, async (group) => {
    try {
      return listing.parse(await client.usergroups.users.list({ usergroup: group })).users;
    } catch (error) {
      const refusal = refusalOf(error);
      throw new UpkeelError("slack-group", `Slack did not list user group ${group}: ${refusal ?? messageOf(error)}.`, {
        transient: !refusal,
        fix: refusal ? "Check its id in upkeel.yaml, and that the app has the scope usergroups:read." : "Try again.",
      });
    }
  });
}

/** A user's full name and time zone, at most a minute old. It throws when Slack cannot say. */
export function userLookup(env: Env, clock: Clock): (id: string) => Promise<{ name: string; zone?: string }> {
  const client = botClient(env);
  return remembered(clock, async (id) => {
    const { name, real_name, tz } = user.parse((await client.users.info({ user: id })).user);
    return { name: real_name || name, zone: tz && IANAZone.isValidZone(tz) ? tz : undefined };
  });
}

export function nameLookup(env: Env, clock: Clock = systemClock): NameLookup {
  const userOf = userLookup(env, clock);
  return async (id) => (await userOf(id)).name;
}
