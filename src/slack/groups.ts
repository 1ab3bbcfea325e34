import { z } from "zod";
import { type Clock, MINUTE, systemClock } from "../runtime/clock.ts";
import { messageOf, UpkeelError } from "../runtime/errors.ts";
import { botClient, type Env, refusalOf } from "./client.ts";

const FRESH_FOR = MINUTE;

const listing = z.object({ users: z.array(z.string()) });

/** The members of a user group, at most a minute old. It throws when Slack cannot say. */
export function groupLookup(env: Env, clock: Clock = systemClock): (group: string) => Promise<string[]> {
  const client = botClient(env);
  const cache = new Map<string, { at: number; members: Promise<string[]> }>();

  async function ask(group: string): Promise<string[]> {
    try {
      return listing.parse(await client.usergroups.users.list({ usergroup: group })).users;
    } catch (error) {
      cache.delete(group);
      const refusal = refusalOf(error);
      throw new UpkeelError("slack-group", `Slack did not list user group ${group}: ${refusal ?? messageOf(error)}.`, {
        transient: !refusal,
        fix: refusal ? "Check its id in upkeel.yaml, and that the app has the scope usergroups:read." : "Try again.",
      });
    }
  }

  return (group) => {
    const known = cache.get(group);
    if (known && clock.now() - known.at < FRESH_FOR) return known.members;
    const members = ask(group);
    cache.set(group, { at: clock.now(), members });
    return members;
  };
}
