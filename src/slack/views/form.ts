import type { KnownBlock, ModalView } from "@slack/types";
import { plain, section } from "../blocks.ts";
import { type Absent, type Markup, present } from "../text.ts";

/** What a form carries from its opening to its submission. */
export interface FormSubject {
  runId: number;
  token: string;
  cluster: string;
  channel: string;
  /** By route, for the losses that a rollback form shows. */
  receipts?: Record<string, string>;
}

export const modal = (title: string, blocks: (KnownBlock | Absent)[]): ModalView => ({
  type: "modal",
  title: plain(title),
  close: plain("Close"),
  blocks: present(blocks),
});

export const formNotice = (title: string, text: Markup): ModalView => modal(title, [section(text)]);
