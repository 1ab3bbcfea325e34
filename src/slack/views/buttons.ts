import type { Button, KnownBlock } from "@slack/types";
import { z } from "zod";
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

/** A button's value: the run, and the token of the view that the button was part of. */
export const buttonValueSchema = z
  .string()
  .regex(/^\d{1,9}:/)
  .transform((value) => ({ runId: Number.parseInt(value, 10), token: value.slice(value.indexOf(":") + 1) }));

export function buttons({ id, token, actions }: RunView): KnownBlock | undefined {
  const elements = actions.map((action): Button => {
    const label = LABELS[action];
    const style = STYLES[action];
    const warning = WARNINGS[action];
    const confirm = warning
      ? {
          title: plain(`${label}?`),
          text: plain(warning, 300),
          confirm: plain(`Yes, ${label.toLowerCase()}`),
          deny: plain("Go back"),
        }
      : undefined;
    return { type: "button", action_id: action, text: plain(label), value: `${id}:${token}`, style, confirm };
  });
  return elements.length > 0 ? { type: "actions", elements } : undefined;
}
