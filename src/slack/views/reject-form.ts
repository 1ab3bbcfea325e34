import type { ModalView } from "@slack/types";
import { plain, section } from "../blocks.ts";
import { md } from "../text.ts";
import { modal, reasonInput } from "./form.ts";

export const REJECT_FORM = "reject";

export const rejectForm = (subject: { runId: number; ticket: boolean }): ModalView => ({
  ...modal("Reject", [
    section(md`This turns down what ${subject.ticket ? "request" : "run"} ${subject.runId} asks for.`),
    reasonInput("Why?"),
  ]),
  callback_id: REJECT_FORM,
  private_metadata: JSON.stringify(subject),
  submit: plain("Reject"),
});
