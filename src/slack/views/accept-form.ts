import type { ModalView } from "@slack/types";
import type { Finding } from "../../checks/finding.ts";
import { MOST_CHARACTERS } from "../../runs/access.ts";
import { counted } from "../../runtime/words.ts";
import { plain, section, sections } from "../blocks.ts";
import { md, name } from "../text.ts";
import { findingLine } from "./findings.ts";
import { type FormSubject, modal } from "./form.ts";

export const ACCEPT_FORM = "accept";
export const ACCEPT_TITLE = "Accept blockers";

export function acceptForm(subject: FormSubject, blockers: readonly Finding[]): ModalView {
  const intro = md`Approving run ${subject.runId} on *${name(subject.cluster)}* accepts ${counted(blockers.length, "blocker")}.`;
  return {
    ...modal(ACCEPT_TITLE, [
      section(intro),
      ...sections(blockers.map(findingLine), 40, md`on the card and in its thread`),
      {
        type: "input",
        block_id: "reason",
        label: plain("Why is it safe to go ahead?"),
        hint: plain("Recorded with your name, and shown in the thread."),
        element: { type: "plain_text_input", action_id: "value", multiline: true, max_length: MOST_CHARACTERS },
      },
    ]),
    callback_id: ACCEPT_FORM,
    private_metadata: JSON.stringify(subject),
    submit: plain("Accept and approve"),
  };
}
