import type { InputBlock, KnownBlock, ModalView, PlainTextOption } from "@slack/types";
import { MOST_CHARACTERS } from "../../runs/access.ts";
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

export const option = (text: string, value: string): PlainTextOption => ({ text: plain(text), value });

export const reasonInput = (label: string, optional = false): InputBlock => ({
  type: "input",
  block_id: "reason",
  optional,
  label: plain(label),
  hint: plain("Recorded with your name, and shown in the channel."),
  element: { type: "plain_text_input", action_id: "value", multiline: true, max_length: MOST_CHARACTERS },
});

export const formNotice = (title: string, text: Markup): ModalView => modal(title, [section(text)]);
