import type { App } from "@slack/bolt";
import { z } from "zod";
import { idsOf } from "../runs/acceptance.ts";
import type { Click } from "../runs/runs.ts";
import { hasCode } from "../runtime/errors.ts";
import { type Desk, requireMember } from "./exchange.ts";
import { clickOf, fill, openForm, subjectSchema, submissionOf, tellRefusal, typedText } from "./forms.ts";
import { md } from "./text.ts";
import { ACCEPT_FORM, ACCEPT_TITLE, acceptForm } from "./views/accept-form.ts";
import { formNotice } from "./views/form.ts";

const submissionSchema = submissionOf(subjectSchema, z.object({ reason: typedText }));

/** Approves at once, or asks for a reason if that would accept a blocker. */
export async function pressApprove(desk: Desk, click: Click, channel: string, trigger: string): Promise<void> {
  try {
    await desk.runs.act("approve", click);
  } catch (error) {
    if (!hasCode(error, "not-accepted")) throw error;
    const { runId, token } = click;
    const { cluster, approval } = await desk.runs.view(runId);
    await openForm(desk, trigger, acceptForm({ runId, token, cluster, channel }, approval?.accepts ?? []));
  }
}

export function listenForAcceptances(app: App, desk: Desk): void {
  app.view(ACCEPT_FORM, async ({ body, ack }) => {
    const { user, viewId, subject, values } = submissionSchema.parse(body);
    await ack({ response_action: "update", view: formNotice(ACCEPT_TITLE, md`Recording your approval…`) });
    await fill(desk, viewId, ACCEPT_TITLE, async () => {
      requireMember(desk, user.team_id);
      // The token is refused unless these are the blockers that the form showed.
      const ids = idsOf((await desk.runs.view(subject.runId)).approval?.accepts ?? []);
      const run = await desk.runs.act("approve", clickOf(subject, user.id), { ids, reason: values.reason });
      const next = run.approval ? "The run waits for another approver." : "Follow the run in its thread.";
      return formNotice(ACCEPT_TITLE, md`👍 Approved, and your reason is recorded. ${next}`);
    }).catch(tellRefusal(desk, subject.channel, user.id));
  });
}
