import type { TicketView } from "../../runs/ticket-view.ts";
import type { RunEvent, RunView } from "../../runs/view.ts";
import { formatDuration } from "../../runtime/clock.ts";
import { content, section } from "../blocks.ts";
import { type Markup, md, name, when } from "../text.ts";
import { buttons } from "./buttons.ts";
import { approvalLines, questionLines } from "./card.ts";
import type { ThreadMessage } from "./message.ts";
import { mentions } from "./words.ts";

/** A message that calls on people, for as long as what it asks is open. After that its event is an ordinary line. */
type Call = Pick<ThreadMessage, "content" | "broadcast">;

/** It has no buttons: whoever approves should have the card before them. */
export function nudge(subject: Markup, { approval, requester }: RunView | TicketView): Call | undefined {
  if (!approval) return undefined;
  const left = approval.approvers.filter((id) => !approval.given.some((person) => person.id === id));
  // Whoever asked is called on only as the last one left, who may then approve by `selfApprove`.
  const others = left.filter((id) => id !== ("askedBy" in approval ? approval.askedBy : requester).id);
  const summary = md`⏰ ${subject} is still waiting for approval`;
  const rest = md`${mentions(others.length > 0 ? others : left)}: it expires ${when(approval.expiresAt)}. The buttons are on the card.`;
  return { content: content(summary, section(summary, rest)) };
}

function reminder(run: RunView, audience: readonly string[]): Call | undefined {
  const startsAt = run.timing?.startsAt;
  if (run.state !== "waiting" || typeof startsAt !== "number") return undefined;
  const summary = md`⏰ The upgrade of ${name(run.cluster)} to ${name(run.to)} starts soon`;
  const length = run.estimateMs && md`*Takes:* about ${formatDuration(run.estimateMs)}`;
  const lines = [summary, md`*Starts:* ${when(startsAt)}`, length, mentions(audience)];
  return { content: content(summary, section(...lines), buttons(run)) };
}

/** For the newest event of its kind. `audience` are those who took part. */
export function callFor(
  run: RunView,
  { id, kind }: RunEvent,
  { audience, approvers }: Record<"audience" | "approvers", readonly string[]>,
): Call | undefined {
  const subject = md`Run ${run.id} on ${name(run.cluster)}`;
  const asking = (summary: Markup, lines: Parameters<typeof section>): Call => ({
    content: content(summary, section(md`✋ ${summary}`), section(...lines), buttons(run)),
    broadcast: true,
  });
  if (kind === "approval-needed" && run.approval) {
    const others = run.notify.length > 0 && md`Also for ${mentions(run.notify)}`;
    return asking(md`${subject} needs approval`, [...approvalLines(run, run.approval), others]);
  }
  if (kind === "decision-needed" && run.decision) {
    return asking(md`${subject} needs a go-ahead`, [
      ...questionLines(run.decision),
      mentions([...approvers, ...run.notify]),
    ]);
  }
  if (kind === "nudge") return nudge(subject, run);
  // Once anything has followed it, the run waits for another window than the one it told of.
  return kind === "reminder" && id === run.events.at(-1)?.id ? reminder(run, audience) : undefined;
}
