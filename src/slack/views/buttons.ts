import type { Button, KnownBlock } from "@slack/types";
import { z } from "zod";
import type { TicketView } from "../../runs/ticket-view.ts";
import type { Action, RunView } from "../../runs/view.ts";
import { LABELS } from "../../runs/wording.ts";
import { plain } from "../blocks.ts";

const STYLES: Partial<Record<Action, Button["style"]>> = {
  approve: "primary",
  resume: "primary",
  retry: "primary",
  abandon: "danger",
};

const WARNINGS: Partial<Record<Action, string>> = {
  cancel: "This withdraws the request. Going on later takes a new request and a new approval.",
  abandon: "The run ends and leaves the cluster as it is, perhaps half upgraded. The thread will list what is left.",
};

export const actionSchema = z.custom<Action>((id) => typeof id === "string" && Object.hasOwn(LABELS, id));

/** A button's value: the run or ticket, and the token of the view that the button was part of. */
export const buttonValueSchema = z
  .string()
  .regex(/^t?\d{1,9}:/)
  .transform((value) => ({
    runId: Number.parseInt(value.replace(/^t/, ""), 10),
    token: value.slice(value.indexOf(":") + 1),
    ticket: value.startsWith("t"),
  }));

function warningsFor(view: RunView | TicketView): typeof WARNINGS {
  if (!("kind" in view)) return WARNINGS;
  if (view.kind === "window" && view.beats.length > 0) {
    return { ...WARNINGS, approve: "This window lets upgrades run during a freeze. The audit records the override." };
  }
  const isUnderWay = view.kind === "group" && !view.approval;
  return isUnderWay
    ? { cancel: "No further cluster is begun, and the runs under way pause at their next safe point." }
    : WARNINGS;
}

export function buttons(view: RunView | TicketView): KnownBlock | undefined {
  const value = `${"kind" in view ? "t" : ""}${view.id}:${view.token}`;
  const elements = view.actions.map((action): Button => {
    const label = LABELS[action];
    const style = STYLES[action];
    const warning = warningsFor(view)[action];
    const confirm = warning
      ? {
          title: plain(`${label}?`),
          text: plain(warning, 300),
          confirm: plain(`Yes, ${label.toLowerCase()}`),
          deny: plain("Go back"),
        }
      : undefined;
    return { type: "button", action_id: action, text: plain(label), value, style, confirm };
  });
  return elements.length > 0 ? { type: "actions", elements } : undefined;
}
