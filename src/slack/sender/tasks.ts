import { createHash } from "node:crypto";
import type { RunSummary } from "../../runs/view.ts";
import { type Backlog, CARD, type MessageRow } from "../../store/messages.ts";
import type { Content } from "../blocks.ts";
import type { ThreadMessage } from "../views/message.ts";

export const hashOf = (content: Content): string =>
  createHash("sha256").update(JSON.stringify(content)).digest("base64url");

/** What Slack should show of a run or a ticket, and what it does show. */
export interface Thread extends Backlog {
  run: Pick<RunSummary, "id" | "channel" | "requestedAt">;
  /** It has failed, or needs an approval. */
  needsPerson: boolean;
  messages: (ThreadMessage & { hash: string })[];
  rows: Map<string, MessageRow>;
}

export function threadOf(
  entry: Backlog,
  { id, channel, requestedAt, failure, approval }: Thread["run"] & { failure?: object; approval?: object },
  messages: readonly ThreadMessage[],
  rows: Thread["rows"],
): Thread {
  return {
    ...entry,
    run: { id, channel, requestedAt },
    needsPerson: !!(failure ?? approval),
    messages: messages.map((message) => ({ ...message, hash: hashOf(message.content) })),
    rows,
  };
}

/** The lower goes first. */
export const RANKS = { newCard: 0, alert: 1, news: 2, touchUp: 3, progress: 4 };

export type Task = { thread: Thread; message: Thread["messages"][number]; rank: number } & (
  | { kind: "post" | "upload" | "find" }
  | { kind: "edit"; row: MessageRow & { ts: string } }
);

/** What can be done now to close the gap: any edit, and only the first of the missing messages, to keep their order. */
export function tasksOf(thread: Thread): Task[] {
  const { messages, rows } = thread;
  const next = messages.find(({ key }) => !rows.get(key)?.ts);
  const urgency = thread.needsPerson ? RANKS.alert : RANKS.news;

  const tasks = messages.flatMap((message): Task[] => {
    const row = rows.get(message.key);
    if (!row?.ts || message.file || row.shown === message.hash) return [];
    const changed = row.gist !== message.gist;
    // The card's edit goes ahead of a reply, since it is also how a deleted card is noticed.
    const ifCard = changed || next ? urgency : RANKS.progress;
    const rank = message.key === CARD ? ifCard : changed ? RANKS.touchUp : RANKS.progress;
    return [{ kind: "edit", thread, message, rank, row: { ...row, ts: row.ts } }];
  });
  if (!next) return tasks;
  const kind = rows.has(next.key) ? "find" : next.file ? "upload" : "post";
  return [...tasks, { kind, thread, message: next, rank: next.key === CARD ? RANKS.newCard : urgency }];
}
