import type { RunEvent, RunView } from "../../runs/view.ts";
import { headline } from "../../runs/wording.ts";
import { type Content, content, listOf, section } from "../blocks.ts";
import { joined, type Markup, md, name, upTo, when } from "../text.ts";
import { buttons } from "./buttons.ts";
import { approvalLines } from "./card.ts";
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
  paused: "⏸️",
  cancelled: "🚫",
};

const detail = (text: string) => section(listOf(text.split("\n").filter(Boolean), (line) => upTo(2000, line), 2800));

export function eventMessage({ by, ...event }: RunEvent): Content | undefined {
  const { kind, text, at } = event;
  const icon = by?.via === "cli" ? "🚨" : ICONS[kind];
  if (!icon) return undefined;
  const what = headline({ ...event, by: undefined });
  const line = joined([md`${icon} ${what}${by ? md` by ${who(by)}` : ""}`, when(at)]);
  return content(
    line,
    section(
      line,
      by?.reason && by.reason !== text && md`*Reason:* ${upTo(600, by.reason)}`,
      by?.now && md`Change windows are ignored.`,
    ),
    detail(text),
  );
}

export function approvalMessage(run: RunView): Content | undefined {
  if (!run.approval) return undefined;
  const summary = md`Run ${run.id} on ${name(run.cluster)} needs approval`;
  return content(summary, section(md`✋ ${summary}`), section(...approvalLines(run, run.approval)), buttons(run));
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
