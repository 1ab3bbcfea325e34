import { WebAPIRateLimitedError, type WebClient } from "@slack/web-api";
import type { Runs } from "../../runs/runs.ts";
import type { Log } from "../../runtime/log.ts";
import { CARD, type MessageRow } from "../../store/messages.ts";
import type { SenderLease } from "../../store/messages-lease.ts";
import { type Content, headlineOnly, withoutMentions } from "../blocks.ts";
import { refusalOf } from "../client.ts";
import type { Attachment } from "../views/message.ts";
import { findPost, metadataOf } from "./find.ts";
import { hashOf, type Task, type Thread } from "./tasks.ts";

/** Refusals that are about one message's content. Any other would meet the next message too. */
const BAD_CONTENT = /^(?:invalid_(?:blocks|arguments|attachments)|msg_|no_text|too_many_attachments)/;
const NO_CHANNEL = /^(?:not_in_channel|channel_not_found|is_archived)$/;
const NO_EDITS = /^(?:cant_update_message|edit_window_closed)$/;
/** After this many errors from Slack's servers, the message itself may be what they trip on. */
const SUSPECT_AFTER = 4;
/** Stands for the `ts` of a file, which Slack does not give. */
const UPLOADED = "uploaded";
const AS_WRITTEN = { parse: "none", link_names: false } as const;

interface Courier {
  client: WebClient;
  lease: SenderLease;
  runs: Pick<Runs, "failureLog" | "changeRecord">;
  botUser: string;
  log: Log;
}

async function save({ lease }: Courier, thread: Thread, row: MessageRow): Promise<void> {
  await lease.save(thread.runId, row);
  thread.rows.set(row.key, row);
}

/** A thread goes with its card, and is posted again under the new one. */
async function forget({ lease }: Courier, thread: Thread, key: string): Promise<void> {
  await lease.forget(thread.runId, key === CARD ? undefined : key);
  if (key === CARD) thread.rows.clear();
  else thread.rows.delete(key);
}

async function orHeadline<T>({ log }: Courier, task: Task, content: Content, send: (content: Content) => Promise<T>) {
  try {
    return await send(content);
  } catch (error) {
    const refusal = refusalOf(error);
    if (!refusal || !BAD_CONTENT.test(refusal)) throw error;
    log.error({ run: task.thread.runId, key: task.message.key, refusal }, "Slack refused a message's content");
    return send(headlineOnly(content, refusal));
  }
}

async function edit(courier: Courier, task: Extract<Task, { kind: "edit" }>): Promise<void> {
  const { thread, message, row } = task;
  await save(courier, thread, { ...row, shown: null });
  try {
    await orHeadline(courier, task, message.content, (content) =>
      courier.client.chat.update({ channel: thread.run.channel, ts: row.ts, ...content, ...AS_WRITTEN }),
    );
  } catch (error) {
    const refusal = refusalOf(error) ?? "";
    if (refusal === "message_not_found") return forget(courier, thread, row.key);
    if (!NO_EDITS.test(refusal)) throw error;
    // A reply can stay as it is, but the card has to carry the right buttons.
    if (row.key === CARD) return forget(courier, thread, CARD);
  }
  await save(courier, thread, { ...row, shown: message.hash, gist: message.gist });
}

async function post(courier: Courier, task: Task, content: Content): Promise<void> {
  const { thread, message } = task;
  const thread_ts = thread.rows.get(CARD)?.ts ?? undefined;
  const place = thread_ts ? { thread_ts, reply_broadcast: !!message.broadcast } : {};
  const common = { channel: thread.run.channel, metadata: metadataOf(task), unfurl_links: false, unfurl_media: false };
  const posted = await orHeadline(courier, task, content, (each) =>
    courier.client.chat.postMessage({ ...common, ...place, ...each, ...AS_WRITTEN }),
  );
  // A reply to a deleted card lands in the channel.
  if (thread_ts && !posted.message?.thread_ts) return forget(courier, thread, CARD);
  const shown = hashOf(content);
  const gist = shown === message.hash ? message.gist : null;
  await save(courier, thread, { key: message.key, ts: posted.ts ?? null, shown, gist });
}

async function upload(courier: Courier, task: Task, { title, eventId, filename }: Attachment) {
  const { thread, message } = task;
  const content =
    title === "Change record"
      ? (await courier.runs.changeRecord(thread.runId, eventId)).text
      : (await courier.runs.failureLog(thread.runId, eventId)) || "No output was collected.";
  const place = { channel_id: thread.run.channel, thread_ts: thread.rows.get(CARD)?.ts ?? "" };
  try {
    await courier.client.filesUploadV2({ ...place, filename, title, content });
  } catch (error) {
    const refusal = refusalOf(error);
    if (!refusal || NO_CHANNEL.test(refusal)) throw error;
    return post(courier, task, headlineOnly(message.content, refusal));
  }
  await save(courier, thread, { key: message.key, ts: UPLOADED, shown: message.hash, gist: message.gist });
}

async function create(courier: Courier, task: Task, errors: number): Promise<void> {
  const { thread, message } = task;
  await save(courier, thread, { key: message.key, ts: null, shown: null, gist: null });
  // A name in a new message notifies its owner and one added by an edit does not, so quiet messages get theirs later.
  const content = message.notifies ? message.content : withoutMentions(message.content);
  try {
    if (errors >= SUSPECT_AFTER && errors % 2 === 0) await post(courier, task, headlineOnly(content, "server errors"));
    else if (message.file) await upload(courier, task, message.file);
    else await post(courier, task, content);
  } catch (error) {
    if (refusalOf(error) || error instanceof WebAPIRateLimitedError) await forget(courier, thread, message.key);
    throw error;
  }
}

async function find(courier: Courier, task: Task): Promise<void> {
  const { thread, message } = task;
  let ts: string | undefined;
  try {
    ts = await findPost(courier.client, courier.botUser, task);
  } catch (error) {
    const refusal = refusalOf(error);
    if (refusal === "thread_not_found") return forget(courier, thread, CARD);
    if (refusal !== "missing_scope") throw error;
    courier.log.warn({ run: thread.runId }, "the Slack app may not read the channel, so a message may appear twice");
  }
  if (ts) await save(courier, thread, { key: message.key, ts, shown: null, gist: null });
  else await forget(courier, thread, message.key);
}

/** Carries out one task. What is about to be tried is stored first, so that a crash leaves a doubt and never a lie. */
export function deliver(courier: Courier, task: Task, errors: number): Promise<void> {
  if (task.kind === "edit") return edit(courier, task);
  return task.kind === "find" ? find(courier, task) : create(courier, task, errors);
}
