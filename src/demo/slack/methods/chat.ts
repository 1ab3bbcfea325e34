import { z } from "zod";
import { POSTING, TIER_3, TIER_4 } from "../rate-limits.ts";
import { parseOrRefuse, Refusal } from "../refusal.ts";
import { contentArguments, flag, json, readContent, wireMessage } from "../wire.ts";
import type { Workspace } from "../workspace.ts";
import { type Methods, method } from "./method.ts";

const UPDATED_TEXT_CHARACTERS = 4000;

const metadata = z
  .strictObject({ event_type: z.string().regex(/^\w{1,255}$/), event_payload: z.record(z.string(), z.unknown()) })
  .optional();

const readMetadata = (input: unknown) => parseOrRefuse(metadata, input, "invalid_metadata_schema");

const addressed = contentArguments.extend({ channel: z.string(), thread_ts: z.string().optional() });

export function chatMethods(workspace: Workspace, origin: string): Methods {
  return {
    "chat.postMessage": method(
      POSTING,
      addressed.extend({ reply_broadcast: flag, metadata: json.optional() }),
      ({ channel, thread_ts, reply_broadcast, ...args }) => {
        workspace.requireMembership(channel);
        const content = { ...readContent(args), metadata: readMetadata(args.metadata) };
        const message = workspace.post({ channel, thread_ts, reply_broadcast, ...content });
        return { channel, ts: message.ts, message: wireMessage(message) };
      },
    ),

    "chat.update": method(
      TIER_3,
      addressed.extend({ ts: z.string(), metadata: json.optional() }),
      ({ channel, ts, ...args }) => {
        workspace.requireMembership(channel);
        const old = workspace.message(channel, ts);
        const length = args.text?.length ?? 0;
        if (length > UPDATED_TEXT_CHARACTERS) throw new Refusal("msg_too_long", `${length} characters of text`);
        const content = { ...readContent(args), metadata: readMetadata(args.metadata) ?? old.metadata };
        const message = workspace.edit(old, content);
        return { channel, ts, text: message.text, message: wireMessage(message) };
      },
    ),

    "chat.postEphemeral": method(TIER_4, addressed.extend({ user: z.string() }), ({ channel, thread_ts, ...args }) => {
      workspace.requireMembership(channel);
      const visibleTo = workspace.user(args.user).id;
      return { message_ts: workspace.post({ channel, thread_ts, visibleTo, ...readContent(args) }).ts };
    }),

    "chat.getPermalink": method(TIER_4, z.object({ channel: z.string(), message_ts: z.string() }), (args) => {
      const { channel, ts } = workspace.message(workspace.channel(args.channel).id, args.message_ts);
      return { channel, permalink: `${origin}/archives/${channel}/p${ts.replace(".", "")}` };
    }),
  };
}
