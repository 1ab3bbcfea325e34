import type { FreezeDetails, TicketState, TicketView, WindowDetails } from "../../runs/ticket-view.ts";
import type { RunEvent } from "../../runs/view.ts";
import { counted } from "../../runtime/words.ts";
import { CARD } from "../../store/messages.ts";
import { type Content, content, context, listOf, section } from "../blocks.ts";
import { joined, type Markup, md, name, upTo, when } from "../text.ts";
import { buttons } from "./buttons.ts";
import { nudge } from "./calls.ts";
import { detail, eventMessage } from "./events.ts";
import { pagesAfter } from "./findings.ts";
import { groupFace } from "./group.ts";
import type { ThreadMessage } from "./message.ts";
import type { Face } from "./ticket-face.ts";
import { freezeEntry, spanText } from "./timing.ts";
import { askingLine, mentions, STATES, some, who } from "./words.ts";

const FREEZES_SIZE = 2700;

function windowFace({ cluster, start, end, beats }: WindowDetails): Face {
  const lines = beats.map(freezeEntry);
  return {
    title: md`${beats.length > 0 ? "Emergency" : "One-off"} window for ${name(cluster)}`,
    states: { active: { icon: beats.length > 0 ? "🚨" : "🗓️", label: "Approved" }, over: { icon: "▫️", label: "Over" } },
    facts: [md`*When:* ${spanText(start, end)}`],
    blocks: [
      beats.length > 0 &&
        section(
          md`🚨 *It overrides ${counted(beats.length, "freeze")}*`,
          listOf(lines, (line) => line, FREEZES_SIZE, md`in the thread`),
        ),
    ],
    footnote: md`Each upgrade in it still needs its own approval.`,
    pages: pagesAfter(lines, FREEZES_SIZE, "Freezes that it overrides"),
  };
}

const freezeFace = ({ cluster, end }: FreezeDetails, state: TicketState): Face => ({
  title: md`Freeze of ${name(cluster)}`,
  states: {
    active: { icon: "🧊", label: "In force" },
    over: { icon: "💧", label: "Over" },
    cancelled: { icon: "💧", label: "Lifted" },
  },
  facts: [md`*${state === "cancelled" ? "Was set until" : "Until"}:* ${when(end, "weekday")}`],
  blocks: [],
  footnote: state === "active" && md`No upgrade starts, and one under way stops at its next safe point.`,
  pages: [],
});

function faceOf(ticket: TicketView): Face {
  if (ticket.kind === "group") return groupFace(ticket);
  return ticket.kind === "window" ? windowFace(ticket) : freezeFace(ticket, ticket.state);
}

const STANDINGS: Record<TicketState, { icon: string; label: string }> = {
  ...STATES,
  active: { icon: "🔄", label: "Under way" },
  over: { icon: "✅", label: "Done" },
  halted: { icon: "🛑", label: "Halted" },
};

function ticketCard(ticket: TicketView, { title, states, facts, blocks, footnote }: Face): Content {
  const { id, kind, state, approval, requester, reason, approvedBy, requestedAt, events } = ticket;
  const { icon, label } = states[state] ?? STANDINGS[state];
  const isBreakGlass = events.some(({ by }) => by?.via === "cli");
  const ending = events.findLast((event) => event.kind === state);
  return content(
    md`${isBreakGlass ? "Break-glass: " : ""}${title}: ${label.toLowerCase()}`,
    section(md`${icon} *${title}*`, isBreakGlass && md`🚨 *Break-glass:* someone acted on this from a terminal`),
    section(
      approval ? askingLine(md`${label}`, approval) : md`*${label}*${ending?.by ? md` by ${who(ending.by)}` : ""}`,
      ending?.text && upTo(400, ending.text),
    ),
    section(
      ...facts,
      md`*${kind === "freeze" ? "Set" : "Requested"} by:* ${who(requester)}`,
      reason && md`*Reason:* ${upTo(600, reason)}`,
      approvedBy.length > 0 && md`*Approved by:* ${some(approvedBy, 5, who)}`,
    ),
    ...blocks,
    buttons(ticket),
    context(footnote, joined([md`Request ${id}`, md`made ${when(requestedAt)}`])),
  );
}

function messageFor(ticket: TicketView, title: Markup, event: RunEvent): Omit<ThreadMessage, "key"> | undefined {
  const { kind, text, by } = event;
  const call = kind === "nudge" && nudge(title, ticket);
  if (call) return { ...call, gist: ticket.token, notifies: true };
  if (ticket.kind === "group" && (kind === "halted" || kind === "succeeded")) {
    const involved = [ticket.requester, ...ticket.approvedBy].filter(({ via }) => via === "slack").map(({ id }) => id);
    const isHalt = kind === "halted";
    const summary = isHalt ? md`🛑 ${title} has halted.` : md`✅ ${title} is done.`;
    const audience = mentions(isHalt ? [...involved, ...ticket.notify] : involved);
    return {
      content: content(summary, section(md`${summary} ${audience}`), detail(text)),
      gist: "ended",
      notifies: true,
    };
  }
  // The card announces the request. The end of a freeze may come when that card is far up the channel.
  if (kind === "requested" || kind === "froze") return undefined;
  const line = eventMessage(event, kind === "unfroze" ? md`${title} lifted` : undefined);
  const broadcast = kind === "unfroze" || (by?.via === "cli" && ticket.requester.via !== "cli");
  return line && { content: line, gist: "told", broadcast };
}

/** The card, then its thread in the order things happened. */
export function ticketMessages(ticket: TicketView): ThreadMessage[] {
  const face = faceOf(ticket);
  const gist = [ticket.state, ticket.token, ticket.approvedBy.length].join();
  return [
    { key: CARD, content: ticketCard(ticket, face), gist, notifies: !!ticket.approval },
    ...face.pages.map((content, page) => ({ key: `rest:${page}`, content, gist: "told" })),
    ...ticket.events.flatMap((event) => {
      const message = messageFor(ticket, face.title, event);
      return message ? [{ key: `event:${event.id}`, ...message }] : [];
    }),
  ];
}
