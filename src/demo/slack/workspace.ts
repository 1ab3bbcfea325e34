import { randomUUID } from "node:crypto";
import { type Clock, SECOND } from "../../runtime/clock.ts";
import type { Block, View } from "./blocks.ts";
import { pingsOf } from "./content.ts";
import { Refusal } from "./refusal.ts";

export const APP = { teamId: "T0STANDIN", appId: "A0STANDIN", botId: "B0STANDIN", botUserId: "U0STANDIN" } as const;

export interface User {
  id: string;
  name: string;
  /** Set for someone from another workspace, in a shared channel. */
  teamId?: string;
  /** An IANA zone. */
  tz?: string;
  guest?: boolean;
  deleted?: boolean;
}

export interface Group {
  id: string;
  name?: string;
  users: readonly string[];
}

export interface Channel {
  id: string;
  name: string;
  /** True unless said otherwise. */
  botIsMember?: boolean;
}

export interface Directory {
  users: readonly User[];
  groups?: readonly Group[];
  channels: readonly Channel[];
}

export interface SharedFile {
  id: string;
  name: string;
  title: string;
  content: string;
}

interface Draft {
  channel: string;
  text: string;
  blocks: readonly Block[];
  thread_ts?: string;
  reply_broadcast?: boolean;
  metadata?: { event_type: string; event_payload: Record<string, unknown> };
  files?: readonly SharedFile[];
  /** The one user who sees an ephemeral message. */
  visibleTo?: string;
}

/** Never changed in place, so a copy taken before an edit stays as it was. */
export interface Message extends Readonly<Draft> {
  readonly ts: string;
  readonly edits: number;
  /** Whom it notified when it was posted. An edit notifies nobody. */
  readonly pinged: readonly string[];
}

export interface Modal extends View {
  id: string;
  hash: string;
  /** By block id, from the app's answer to the last submission. */
  errors?: Record<string, string>;
}

export interface RefusedCall {
  method: string;
  error: string;
  detail: string;
}

/** What the workspace holds, and who is told when that changes. */
export class Workspace {
  /** By `ts`, oldest first. */
  readonly messages = new Map<string, Message>();
  /** By user. */
  readonly modals = new Map<string, Modal>();
  readonly refusals: RefusedCall[] = [];
  readonly #listeners = new Set<() => void>();
  #lastMicros = 0;

  constructor(
    readonly directory: Directory,
    readonly clock: Clock,
  ) {}

  onChange(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  changed(): void {
    for (const listener of this.#listeners) listener();
  }

  record(method: string, { code, detail }: Refusal): void {
    this.refusals.push({ method, error: code, detail });
    this.changed();
  }

  user(id: string): User {
    const user = this.directory.users.find((each) => each.id === id);
    if (!user) throw new Refusal("user_not_found", id);
    return user;
  }

  channel(id: string): Channel {
    const channel = this.directory.channels.find((each) => each.id === id);
    if (!channel) throw new Refusal("channel_not_found", id);
    return channel;
  }

  requireMembership(channel: string): void {
    if (this.channel(channel).botIsMember === false) throw new Refusal("not_in_channel", channel);
  }

  /** Everything in a channel but its ephemeral messages, which the Web API cannot reach. */
  inChannel(channel: string): Message[] {
    return [...this.messages.values()].filter((each) => each.channel === channel && !each.visibleTo);
  }

  message(channel: string, ts: string, code = "message_not_found"): Message {
    const message = this.messages.get(ts);
    if (message?.channel !== channel || message.visibleTo) throw new Refusal(code, ts);
    return message;
  }

  nextTs(): string {
    this.#lastMicros = Math.max(this.#lastMicros + 1, Math.floor(this.clock.now()) * 1000);
    const seconds = Math.floor(this.#lastMicros / 1000 / SECOND);
    return `${seconds}.${String(this.#lastMicros % 1e6).padStart(6, "0")}`;
  }

  post(draft: Draft): Message {
    // Slack does not refuse a reply whose parent is gone: it lands in the channel.
    const parent = this.messages.get(draft.thread_ts ?? "");
    const thread_ts = parent?.channel === draft.channel ? (parent.thread_ts ?? parent.ts) : undefined;
    const pinged = draft.visibleTo ? [] : pingsOf(draft);
    return this.#store({ ...draft, thread_ts, ts: this.nextTs(), edits: 0, pinged });
  }

  edit(message: Message, change: Partial<Draft>): Message {
    return this.#store({ ...message, ...change, edits: message.edits + 1 });
  }

  remove(ts: string): void {
    this.messages.delete(ts);
    this.changed();
  }

  show(user: string, view: View, id = `V${this.nextTs().replace(".", "")}`): Modal {
    const modal = { ...view, id, hash: randomUUID() };
    this.modals.set(user, modal);
    this.changed();
    return modal;
  }

  closeModal(user: string): void {
    this.modals.delete(user);
    this.changed();
  }

  #store(message: Message): Message {
    this.messages.set(message.ts, message);
    this.changed();
    return message;
  }
}
