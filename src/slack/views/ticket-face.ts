import type { KnownBlock } from "@slack/types";
import type { TicketState } from "../../runs/ticket-view.ts";
import type { Content } from "../blocks.ts";
import type { Absent, Markup } from "../text.ts";

/** What one kind of ticket puts on the card that all kinds share. */
export interface Face {
  title: Markup;
  /** Where its states have names of their own. */
  states: Partial<Record<TicketState, { icon: string; label: string }>>;
  facts: Markup[];
  /** Just above the buttons. */
  blocks: (KnownBlock | Absent)[];
  footnote: Markup | Absent;
  /** What an approver is asked about and the card has no room for. They open the thread. */
  pages: Content[];
}
