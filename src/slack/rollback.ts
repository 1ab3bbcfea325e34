import type { App } from "@slack/bolt";
import { z } from "zod";
import { hasCode } from "../runtime/errors.ts";
import { type Desk, requireMember } from "./exchange.ts";
import {
  chosen,
  clickOf,
  fill,
  input,
  openForm,
  subjectSchema,
  submissionOf,
  tellRefusal,
  typedText,
} from "./forms.ts";
import { md, name } from "./text.ts";
import { bare } from "./typed.ts";
import { type FormSubject, formNotice } from "./views/form.ts";
import { CHECK_AGAIN, ROLLBACK_FORM, ROLLBACK_TITLE, rollbackForm } from "./views/rollback-form.ts";

const LOOKING = formNotice(ROLLBACK_TITLE, md`🔎 Looking at the cluster for the ways back…`);
const CHECKING = formNotice(
  ROLLBACK_TITLE,
  md`🔎 Checking that this route still holds. The run's card shows what follows.`,
);

const route = z.enum(["clean-up", "revert", "restore", CHECK_AGAIN]);
const boxes = input(z.object({ selected_options: z.array(z.object({ value: z.string() })).default([]) }));

const submissionSchema = submissionOf(
  subjectSchema,
  z
    .looseObject({
      route: chosen(route),
      name: typedText.optional(),
    })
    .transform(({ route, name = "", ...ticks }) => ({
      route,
      typedName: bare(name.trim()),
      confirmedOff: Object.values(ticks).flatMap((each) =>
        boxes.parse(each).value.selected_options.map(({ value }) => value),
      ),
    })),
);

/** The trigger lasts three seconds, so the form opens empty, before anything is read. */
export async function openRollback(desk: Desk, trigger: string, user: string, find: () => Promise<FormSubject>) {
  await fill(desk, await openForm(desk, trigger, LOOKING), ROLLBACK_TITLE, async () => {
    const subject = await find();
    return rollbackForm(subject, await desk.runs.routes(clickOf(subject, user)), []);
  });
}

export function listenForRollbacks(app: App, desk: Desk): void {
  app.view(ROLLBACK_FORM, async ({ body, ack }) => {
    const { user, viewId, subject, values } = submissionSchema.parse(body);
    const { route, typedName, confirmedOff } = values;
    // Only the acknowledgement can mark a field and keep the form as it was filled in.
    if (route === "restore" && typedName !== subject.cluster.toLowerCase()) {
      return ack({
        response_action: "errors",
        errors: { name: `To restore, type the cluster's name: ${subject.cluster}` },
      });
    }
    await ack({ response_action: "update", view: route === CHECK_AGAIN ? LOOKING : CHECKING });

    const click = clickOf(subject, user.id);
    const tell = tellRefusal(desk, subject.channel, user.id);
    const again = async (changed: boolean) =>
      rollbackForm(subject, await desk.runs.routes(click, confirmedOff), confirmedOff, changed);
    await fill(desk, viewId, ROLLBACK_TITLE, async () => {
      requireMember(desk, user.team_id);
      if (route === CHECK_AGAIN) return again(false);
      try {
        const receipt = subject.receipts?.[route] ?? "";
        const run = await desk.runs.rollBack(click, { route, receipt, confirmedOff, typedName });
        const what = run.approval
          ? md`✋ The rollback of ${name(run.cluster)} now waits for approval, on the run's card.`
          : md`⏪ The rollback of ${name(run.cluster)} has begun. Follow it in the run's thread.`;
        return formNotice(ROLLBACK_TITLE, what);
      } catch (error) {
        if (!hasCode(error, "losses-changed")) throw error;
        await tell(error);
        return again(true);
      }
    }).catch(tell);
  });
}
