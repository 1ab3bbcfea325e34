import { z } from "zod";
import { parseBlocks } from "../blocks.ts";
import { TIER_4 } from "../rate-limits.ts";
import { Refusal } from "../refusal.ts";
import { json } from "../wire.ts";
import type { Workspace } from "../workspace.ts";
import { type Methods, method } from "./method.ts";

const SNIPPET_BYTES = 1_000_000;

const announcement = z.object({
  filename: z.string().min(1),
  length: z.coerce.number().int().min(1),
  snippet_type: z.string().optional(),
});

const completion = z.object({
  files: json.pipe(z.array(z.object({ id: z.string(), title: z.string().optional() })).min(1)),
  channel_id: z.string().optional(),
  thread_ts: z.string().optional(),
  initial_comment: z.string().default(""),
  blocks: json.optional(),
});

export interface Uploads {
  methods: Methods;
  /** Takes the bytes posted to an `upload_url`. */
  receive(id: string, content: string): void;
}

export function createUploads(workspace: Workspace, origin: string): Uploads {
  const pending = new Map<string, { name: string; content?: string }>();

  function uploaded({ id, title }: { id: string; title?: string }) {
    const file = pending.get(id);
    if (file?.content === undefined) throw new Refusal("file_not_found", id);
    return { id, name: file.name, title: title ?? file.name, content: file.content };
  }

  return {
    receive(id, content) {
      const file = pending.get(id);
      if (!file) throw new Refusal("file_not_found", id);
      file.content = content;
    },
    methods: {
      "files.getUploadURLExternal": method(TIER_4, announcement, ({ filename, length, snippet_type }) => {
        if (snippet_type && length > SNIPPET_BYTES) throw new Refusal("snippet_too_large", `${length} bytes`);
        const id = `F${workspace.nextTs().replace(".", "")}`;
        pending.set(id, { name: filename });
        return { file_id: id, upload_url: `${origin}/upload/${id}` };
      }),

      "files.completeUploadExternal": method(TIER_4, completion, ({ channel_id: channel, thread_ts, ...args }) => {
        const files = args.files.map(uploaded);
        if (channel) {
          workspace.requireMembership(channel);
          const blocks = parseBlocks(args.blocks ?? []);
          workspace.post({ channel, thread_ts, text: args.initial_comment, blocks, files });
        }
        for (const { id } of files) pending.delete(id);
        return { files: files.map(({ id, title }) => ({ id, title })) };
      }),
    },
  };
}
