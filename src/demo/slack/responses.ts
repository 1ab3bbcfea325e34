import { z } from "zod";
import { MINUTE } from "../../runtime/clock.ts";
import { parseOrRefuse, Refusal } from "./refusal.ts";
import type { TicketRules } from "./tickets.ts";
import { contentArguments, flag, readContent } from "./wire.ts";
import type { Message, Workspace } from "./workspace.ts";

export const RESPONSE_URL_RULES: TicketRules = {
  uses: 5,
  lifeMs: 30 * MINUTE,
  errors: { unknown: "invalid_url", usedUp: "used_url", expired: "expired_url" },
};

/** The command or click that a response answers. */
export interface Prompt {
  user: string;
  channel: string;
  clicked?: Message;
}

const response = contentArguments.extend({
  response_type: z.enum(["ephemeral", "in_channel"]).default("ephemeral"),
  replace_original: flag,
  delete_original: flag,
  thread_ts: z.string().optional(),
});

/** Shows what came in a command's ack or to a `response_url`. Neither needs the bot to be in the channel. */
export function showResponse(workspace: Workspace, { user, channel, clicked }: Prompt, body: unknown): void {
  const args = parseOrRefuse(response, body, "invalid_payload");
  if (clicked && args.delete_original) {
    workspace.remove(clicked.ts);
  } else if (clicked && args.replace_original !== false) {
    // The answer to a click overwrites the clicked message, for everyone, unless it says not to.
    const original = workspace.messages.get(clicked.ts);
    if (!original) throw new Refusal("message_not_found", clicked.ts);
    workspace.edit(original, readContent(args));
  } else {
    const visibleTo = args.response_type === "ephemeral" ? user : undefined;
    workspace.post({ channel, thread_ts: args.thread_ts, visibleTo, ...readContent(args) });
  }
}
