import { z } from "zod";
import { TIER_3 } from "../rate-limits.ts";
import { flag, wireMessage } from "../wire.ts";
import type { Message, Workspace } from "../workspace.ts";
import { type Methods, method } from "./method.ts";

const listing = z.object({
  channel: z.string(),
  oldest: z.coerce.number().default(0),
  latest: z.coerce.number().default(Number.MAX_SAFE_INTEGER),
  inclusive: flag,
  include_all_metadata: flag,
  limit: z.coerce.number().int().min(1).max(1000).default(100),
  cursor: z.coerce.number().int().min(0).default(0),
});

type Listing = z.infer<typeof listing>;

export const showsInChannel = (message: Message): boolean => !message.thread_ts || !!message.reply_broadcast;

const inRange =
  ({ oldest, latest, inclusive }: Listing) =>
  ({ ts }: Message) =>
    inclusive ? Number(ts) >= oldest && Number(ts) <= latest : Number(ts) > oldest && Number(ts) < latest;

function page(messages: Message[], { cursor, limit, include_all_metadata = false }: Listing) {
  const has_more = cursor + limit < messages.length;
  return {
    messages: messages.slice(cursor, cursor + limit).map((each) => wireMessage(each, include_all_metadata)),
    has_more,
    response_metadata: { next_cursor: has_more ? String(cursor + limit) : "" },
  };
}

export function conversationMethods(workspace: Workspace): Methods {
  return {
    "conversations.history": method(TIER_3, listing, (args) => {
      workspace.requireMembership(args.channel);
      return page(workspace.inChannel(args.channel).filter(showsInChannel).filter(inRange(args)).reverse(), args);
    }),

    "conversations.replies": method(TIER_3, listing.extend({ ts: z.string() }), (args) => {
      workspace.requireMembership(args.channel);
      const parent = workspace.message(args.channel, args.ts, "thread_not_found");
      const replies = workspace.inChannel(args.channel).filter((each) => each.thread_ts === parent.ts);
      return page([parent, ...replies.filter(inRange(args))], args);
    }),
  };
}
