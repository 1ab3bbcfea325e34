import type { ModalView } from "@slack/types";
import type { Finding } from "../../checks/finding.ts";
import { counted } from "../../runtime/words.ts";
import { plain, section, sections } from "../blocks.ts";
import { md, name } from "../text.ts";
import { findingLine } from "./findings.ts";
import { type FormSubject, modal, reasonInput } from "./form.ts";

export const ACCEPT_FORM = "accept";
export const ACCEPT_TITLE = "Accept blockers";

export function acceptForm(subject: FormSubject, blockers: readonly Finding[]): ModalView {
  const intro = md`Approving run ${subject.runId} on *${name(subject.cluster)}* accepts ${counted(blockers.length, "blocker")}.`;
  return {
    ...modal(ACCEPT_TITLE, [
      section(intro),
      ...sections(
        blockers.map((each) => findingLine({ ...each, acceptable: undefined })),
        40,
        md`on the card and in its thread`,
      ),
      reasonInput("Why is it safe to go ahead?"),
    ]),
    callback_id: ACCEPT_FORM,
    private_metadata: JSON.stringify(subject),
    submit: plain("Accept and approve"),
  };
}
