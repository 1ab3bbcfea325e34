import type { ModalView } from "@slack/types";
import type { TicketView } from "../../runs/ticket-view.ts";
import type { RunView } from "../../runs/view.ts";
import { plain, section } from "../blocks.ts";
import { type Markup, md, name } from "../text.ts";
import { modal, reasonInput } from "./form.ts";

export const REJECT_FORM = "reject";

function asked(view: RunView | TicketView): Markup {
  if ("kind" in view && view.kind === "group") return md`the patch of group *${name(view.group)}*`;
  if ("kind" in view) return md`the one-off window for *${name(view.cluster)}*`;
  const cluster = md`*${name(view.cluster)}*`;
  return view.approval?.purpose === "upgrade"
    ? md`the upgrade of ${cluster} to ${name(view.to)}`
    : md`the rollback of ${cluster}`;
}

export const rejectForm = (subject: object, view: RunView | TicketView): ModalView => ({
  ...modal("Reject", [section(md`This turns down ${asked(view)}.`), reasonInput("Why?")]),
  callback_id: REJECT_FORM,
  private_metadata: JSON.stringify(subject),
  submit: plain("Reject"),
});
