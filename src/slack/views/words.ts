import type { Plan } from "../../planning/plan.ts";
import type { ApprovalView, Person, RunState, RunSummary, Standing } from "../../runs/view.ts";
import { joined, type Markup, md, mention, name, when } from "../text.ts";

export const NO_BREAK = "\u00a0";

export const STATES: Record<RunState, { icon: string; label: string }> = {
  "needs-approval": { icon: "✋", label: "Needs approval" },
  staging: { icon: "📦", label: "Staging" },
  waiting: { icon: "🕑", label: "Waiting for the window" },
  running: { icon: "🔄", label: "Running" },
  paused: { icon: "⏸️", label: "Paused" },
  failed: { icon: "❌", label: "Failed" },
  "rolling-back": { icon: "⏪", label: "Rolling back" },
  releasing: { icon: "🧹", label: "Letting go of the cluster" },
  succeeded: { icon: "✅", label: "Succeeded" },
  "rolled-back": { icon: "↩️", label: "Rolled back" },
  rejected: { icon: "🚫", label: "Rejected" },
  expired: { icon: "⌛", label: "Expired" },
  cancelled: { icon: "🚫", label: "Cancelled" },
  abandoned: { icon: "⚠️", label: "Abandoned" },
};

export const STANDINGS: Record<Standing, string> = {
  pending: "▫️",
  running: "🔄",
  done: "✅",
  failed: "❌",
  stopped: "⏸️",
};

export const PURPOSES: Record<Plan["purpose"], string> = {
  upgrade: "Upgrade",
  "clean-up": "Clean up",
  revert: "Revert",
  restore: "Restore",
  release: "Release",
};

export const who = ({ via, id }: Person): Markup => (via === "cli" ? md`${name(id)} (break-glass)` : mention(id));

/** The first few, and a count of the rest. */
export function some<T>(items: readonly T[], most: number, show: (item: T) => Markup): Markup {
  const shown = joined(items.slice(0, most).map(show), ", ");
  return items.length > most ? md`${shown} and ${items.length - most} more` : shown;
}

export const mentions = (ids: readonly string[]): Markup => some([...new Set(ids)], 25, mention);

export type Asking = Pick<ApprovalView, "needed" | "given" | "approvers" | "expiresAt">;

export function askingLine(subject: Markup, { needed, given, approvers, expiresAt }: Asking): Markup {
  const count = needed > 1 ? md` (${given.length} of ${needed} so far)` : md``;
  return md`*${subject}*${count} from ${mentions(approvers)}, by ${when(expiresAt)}`;
}

export const versions = ({ from, to }: Pick<RunSummary, "from" | "to">): Markup =>
  from === to ? md`to ${name(to)}` : md`${name(from)} → ${name(to)}`;
