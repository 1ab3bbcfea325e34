import { z } from "zod";
import { type Block, parseBlocks } from "./blocks.ts";
import { Refusal } from "./refusal.ts";
import { APP, type Message, type Modal } from "./workspace.ts";

/** Slack cuts a posted text here, and says nothing. */
const POSTED_TEXT_CHARACTERS = 40_000;

/** An argument that is JSON inside a form, and plain data inside a JSON body. */
export const json = z.unknown().transform((value, context): unknown => {
  try {
    return typeof value === "string" ? JSON.parse(value) : value;
  } catch {
    context.addIssue("not JSON");
    return z.NEVER;
  }
});

export const flag = z.union([z.boolean(), z.stringbool()]).optional();

export const contentArguments = z.object({
  text: z.string().optional(),
  blocks: json.optional(),
  attachments: z.never("the stand-in has no attachments").optional(),
});

export function readContent(args: z.infer<typeof contentArguments>): { text: string; blocks: Block[] } {
  const blocks = parseBlocks(args.blocks ?? []);
  if (!args.text && blocks.length === 0) throw new Refusal("no_text");
  return { text: (args.text ?? "").slice(0, POSTED_TEXT_CHARACTERS), blocks };
}

export function wireMessage(message: Message, withPayload = true) {
  const { ts, thread_ts, text, blocks, metadata } = message;
  return {
    type: "message",
    subtype: thread_ts && message.reply_broadcast ? "thread_broadcast" : undefined,
    user: APP.botUserId,
    bot_id: APP.botId,
    app_id: APP.appId,
    team: APP.teamId,
    ts,
    thread_ts,
    text,
    blocks,
    files: message.files?.map(({ id, name, title }) => ({ id, name, title })),
    metadata: metadata && (withPayload ? metadata : { event_type: metadata.event_type }),
  };
}

export function wireView({ errors: _shownOnly, ...modal }: Modal, values: object = {}) {
  return { ...modal, team_id: APP.teamId, app_id: APP.appId, bot_id: APP.botId, state: { values } };
}
