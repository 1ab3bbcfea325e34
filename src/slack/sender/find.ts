import type { WebClient } from "@slack/web-api";
import { z } from "zod";
import { HOUR, SECOND } from "../../runtime/clock.ts";
import { CARD, type Card } from "../../store/messages.ts";
import type { Task } from "./tasks.ts";

const pageSchema = z.object({
  messages: z.array(
    z.object({
      ts: z.string(),
      user: z.string().optional(),
      subtype: z.string().optional(),
      metadata: z.object({ event_payload: z.object({ id: z.unknown().optional() }).optional() }).optional(),
      files: z.array(z.object({ name: z.string().nullish() })).optional(),
    }),
  ),
});

/** The time tells this run from one that another database gave the same number. */
const idOf = ({ thread: { run }, message }: Task) => `${run.id}/${run.requestedAt}/${message.key}`;

export const metadataOf = (task: Task) => ({ event_type: "upkeel_message", event_payload: { id: idOf(task) } });

/** The `ts` of a post whose outcome is unknown, if it arrived. A file has no metadata and is known by its name. */
export async function findPost(client: WebClient, botUser: string, task: Task): Promise<string | undefined> {
  const { thread, message } = task;
  const common = { channel: thread.run.channel, include_all_metadata: true };
  // The hour allows for a clock that is ahead of Slack's.
  const oldest = String(Math.floor((thread.run.requestedAt - HOUR) / SECOND));
  const pages =
    message.key === CARD
      ? client.paginate("conversations.history", { ...common, oldest })
      : client.paginate("conversations.replies", { ...common, ts: thread.rows.get(CARD)?.ts });
  for await (const page of pages) {
    const found = pageSchema
      .parse(page)
      .messages.filter(({ user }) => user === botUser)
      .find(
        ({ metadata, files = [] }) =>
          metadata?.event_payload?.id === idOf(task) ||
          (message.file && files.some(({ name }) => name === message.file?.filename)),
      );
    if (found) return found.ts;
  }
  return undefined;
}

/** A deleted message that has replies leaves a tombstone in its place. */
export async function isStillThere(client: WebClient, { channel, ts }: Card): Promise<boolean> {
  const page = await client.conversations.history({ channel, oldest: ts, latest: ts, inclusive: true, limit: 1 });
  return pageSchema.parse(page).messages.some((message) => message.ts === ts && message.subtype !== "tombstone");
}
