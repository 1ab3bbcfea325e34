import type { Content } from "../blocks.ts";

/** A file that belongs to one event of a run. */
export interface Attachment {
  title: "Full log" | "Change record";
  eventId: number;
  filename: string;
}

/** One message of a run or a ticket, as it should read now. */
export interface ThreadMessage {
  /** The same for as long as the run lasts. */
  key: string;
  content: Content;
  /** What it says, progress aside. A change to this is sent at once. */
  gist: string;
  /** Whether the people that it names should be notified. */
  notifies?: boolean;
  /** A reply that also shows in the channel. */
  broadcast?: boolean;
  /** Set for a message that is sent as a file. `content` then says that the file was refused. */
  file?: Attachment;
}
