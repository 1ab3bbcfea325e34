import { SECOND } from "../../runtime/clock.ts";
import { UpkeelError } from "../../runtime/errors.ts";
import { buttonsOf, textOf } from "./content.ts";
import { showsInChannel } from "./methods/conversations.ts";
import type { Message, Modal, RefusedCall, SharedFile, Workspace } from "./workspace.ts";

type Falsy = false | 0 | "" | null | undefined;

/** Lists are oldest first. */
export interface Reading {
  /** What everyone sees in a channel, or in all of them: no ephemerals, and only those replies that were broadcast. */
  messages(channel?: string): Message[];
  /** The replies under a message. */
  thread(parent: { ts: string }): Message[];
  /** The message as it stands now, unless it was deleted. */
  current(message: { ts: string }): Message | undefined;
  ephemerals(user: string): Message[];
  modal(user: string): Modal | undefined;
  files(): SharedFile[];
  /** Every call that was refused, rate limits included. Injected faults are not among them. */
  refusals(): RefusedCall[];
  /** Every message, modal and refusal, as text. */
  transcript(): string;
  /** Returns a function that stops the calls. */
  onChange(listener: () => void): () => void;
  /** Resolves with the predicate's first truthy result. The timeout is in real time, and its error has the transcript. */
  until<T>(predicate: () => T | Falsy, timeoutMs?: number): Promise<T>;
}

function describe(message: Message): string {
  const { channel, ts, thread_ts, visibleTo, files = [] } = message;
  const heading = [channel, ts, thread_ts && `under ${thread_ts}`, visibleTo && `only for ${visibleTo}`];
  const extras = [...buttonsOf(message), ...files.map((file) => `file ${file.name}`)].map((each) => ` [${each}]`);
  return `--- ${heading.filter(Boolean).join(" ")}\n${textOf(message)}${extras.join("")}`;
}

export function reading(workspace: Workspace): Reading {
  const all = () => [...workspace.messages.values()];
  const shared = () => all().filter((each) => !each.visibleTo);
  const transcript = () =>
    [
      ...all().map(describe),
      ...[...workspace.modals].map(([user, modal]) => `--- modal of ${user}: ${modal.title.text}\n${textOf(modal)}`),
      ...workspace.refusals.map(({ method, error, detail }) => `--- refused ${method}: ${error} ${detail}`),
    ].join("\n");

  return {
    messages: (channel) => (channel ? workspace.inChannel(channel) : shared()).filter(showsInChannel),
    thread: ({ ts }) => shared().filter((each) => each.thread_ts === ts),
    current: ({ ts }) => workspace.messages.get(ts),
    ephemerals: (user) => all().filter((each) => each.visibleTo === user),
    modal: (user) => workspace.modals.get(user),
    files: () => all().flatMap((each) => each.files ?? []),
    refusals: () => [...workspace.refusals],
    transcript,
    onChange: (listener) => workspace.onChange(listener),

    until: (predicate, timeoutMs = 30 * SECOND) =>
      new Promise((resolve, reject) => {
        const timer = setTimeout(() => {
          stop();
          const held = transcript() || "nothing";
          reject(new UpkeelError("slack-wait", `Waited ${timeoutMs} ms for ${predicate}. Slack holds:\n${held}`));
        }, timeoutMs);
        const unsubscribe = workspace.onChange(check);
        function stop() {
          clearTimeout(timer);
          unsubscribe();
        }
        function check() {
          try {
            const result = predicate();
            if (!result) return;
            resolve(result);
          } catch (error) {
            reject(error);
          }
          stop();
        }
        check();
      }),
  };
}
