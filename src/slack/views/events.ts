import type { RunEvent, RunView } from "../../runs/view.ts";
import { headline } from "../../runs/wording.ts";
import { type Content, content, listOf, section } from "../blocks.ts";
import { joined, type Markup, md, name, upTo, when, withPeople } from "../text.ts";
import { who } from "./words.ts";

/** Those left out show on the card or in a phase's message, or have a message of their own. */
const ICONS: Partial<Record<RunEvent["kind"], string>> = {
  approved: "👍",
  rejected: "🚫",
  "cancel-asked": "🚫",
  "pause-asked": "⏸️",
  resumed: "▶️",
  retried: "🔁",
  "rollback-asked": "⏪",
  "abandon-asked": "⚠️",
  "approval-needed": "✋",
  expired: "⌛",
  replanned: "📝",
  "taken-over": "🔀",
  "window-closed": "🕑",
  frozen: "🧊",
  unfroze: "💧",
  "no-time": "🕑",
  "decision-needed": "✋",
  reminder: "⏰",
  nudge: "⏰",
  halted: "🛑",
  paused: "⏸️",
  cancelled: "🚫",
};

export const detail = (text: string) =>
  section(listOf(text.split("\n").filter(Boolean), (line) => upTo(2000, line), 2800));

export function eventMessage({ by, ...event }: RunEvent, what?: Markup): Content | undefined {
  const { kind, text, at } = event;
  const icon = by?.via === "cli" ? "🚨" : ICONS[kind];
  if (!icon) return undefined;
  const isReason = !!by && (kind === "rejected" || kind === "unfroze" || text === by.reason);
  const line = joined([
    md`${icon} ${what ?? headline({ ...event, by: undefined })}${by ? md` by ${who(by)}` : ""}`,
    when(at),
  ]);
  return content(
    line,
    section(
      line,
      by?.reason && by.reason !== text && md`*Reason:* ${upTo(600, by.reason)}`,
      isReason && text && md`*Reason:* ${upTo(1500, text)}`,
      by?.now && md`Change windows are ignored.`,
    ),
    // A group's run is approved by nobody in person: upkeel's own sentence names those who approved the group.
    kind === "approved" && !by ? section(withPeople(1500, text)) : !isReason && detail(text),
  );
}

export function endingMessage(run: RunView, { kind, text, serial }: RunEvent, audience: Markup): Content | undefined {
  const cluster = name(run.cluster);
  const endings: Partial<Record<RunEvent["kind"], Markup>> = {
    succeeded: md`✅ ${cluster} is upgraded to ${name(run.to)}.`,
    "rolled-back": md`↩️ The upgrade of ${cluster} is rolled back.`,
    abandoned: md`⚠️ The upgrade of ${cluster} is abandoned.`,
  };
  const summary = endings[kind];
  const how = (kind === "rolled-back" && run.plans.find((plan) => plan.serial === serial)?.summary) || "";
  return summary && content(summary, section(md`${summary} ${audience}`), detail(text || how));
}
