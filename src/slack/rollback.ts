import type { App } from "@slack/bolt";
import type { ModalView } from "@slack/types";
import { z } from "zod";
import type { Click } from "../runs/runs.ts";
import { explain, messageOf, UpkeelError } from "../runtime/errors.ts";
import { type Desk, explained, refusal, replier, requireMember } from "./exchange.ts";
import { md, name } from "./text.ts";
import { bare } from "./typed.ts";
import { refusalText } from "./views/replies.ts";
import { CHECK_AGAIN, type FormSubject, formNotice, ROLLBACK_FORM, rollbackForm } from "./views/rollback-form.ts";

const LOOKING = formNotice(md`🔎 Looking at the cluster for the ways back…`);

const input = <T extends z.ZodType>(state: T) => z.object({ value: state });
const route = z.enum(["clean-up", "revert", "restore", CHECK_AGAIN]);
const boxes = input(z.object({ selected_options: z.array(z.object({ value: z.string() })).default([]) }));
const subjectSchema = z.object({ runId: z.number(), token: z.string(), cluster: z.string(), channel: z.string() });

const submissionSchema = z
  .object({
    user: z.object({ id: z.string(), team_id: z.string().optional() }),
    view: z.object({
      id: z.string(),
      private_metadata: z.string(),
      state: z.object({
        values: z.looseObject({
          route: input(z.object({ selected_option: z.object({ value: route }) })),
          name: input(z.object({ value: z.string().nullish() })).optional(),
        }),
      }),
    }),
  })
  .transform(({ user, view }) => {
    const { route, name, ...ticks } = view.state.values;
    return {
      user,
      viewId: view.id,
      subject: subjectSchema.parse(JSON.parse(view.private_metadata)),
      route: route.value.selected_option.value,
      typedName: bare(name?.value.value?.trim() ?? ""),
      confirmedOff: Object.values(ticks).flatMap((each) =>
        boxes.parse(each).value.selected_options.map(({ value }) => value),
      ),
    };
  });

const clickOf = ({ runId, token, channel }: FormSubject, id: string): Click => ({
  runId,
  token,
  actor: { via: "slack", id, channel },
});

/** Puts what `work` makes in the open form. A refusal goes there too, and is thrown on. */
async function fill(desk: Desk, view_id: string, work: () => Promise<ModalView>): Promise<void> {
  const show = (view: ModalView) =>
    desk.client.views.update({ view_id, view }).catch((error) => {
      desk.log.info(`the rollback form was not updated, and may have been closed: ${messageOf(error)}`);
    });
  try {
    await show(await work());
  } catch (error) {
    const words = explained(desk, error);
    await show(formNotice(refusalText(words)));
    throw new UpkeelError("rollback-refused", words);
  }
}

const routesForm = async ({ runs }: Desk, subject: FormSubject, user: string, confirmedOff: string[]) =>
  rollbackForm(subject, await runs.routes(clickOf(subject, user), confirmedOff), confirmedOff);

/** The trigger lasts three seconds, so the form opens empty, before anything is read. */
export async function openRollback(desk: Desk, trigger_id: string, user: string, find: () => Promise<FormSubject>) {
  const opened = await desk.client.views.open({ trigger_id, view: LOOKING }).catch((error) => {
    throw new UpkeelError("slack-form", `Slack did not open the form: ${messageOf(error)}.`, { fix: "Try again." });
  });
  const { id } = z.object({ id: z.string() }).parse(opened.view);
  await fill(desk, id, async () => routesForm(desk, await find(), user, []));
}

export function listenForRollbacks(app: App, desk: Desk): void {
  app.view(ROLLBACK_FORM, async ({ body, ack }) => {
    const { user, viewId, subject, route, typedName, confirmedOff } = submissionSchema.parse(body);
    try {
      requireMember(desk, user.team_id);
    } catch (error) {
      return ack({ response_action: "update", view: formNotice(refusalText(explain(error))) });
    }
    // Only the acknowledgement can mark a field and keep the form as it was filled in.
    if (route === "restore" && typedName !== subject.cluster.toLowerCase()) {
      return ack({
        response_action: "errors",
        errors: { name: `To restore, type the cluster's name: ${subject.cluster}` },
      });
    }
    const checking = formNotice(md`🔎 Checking that this route still holds. The run's card shows what follows.`);
    await ack({ response_action: "update", view: route === CHECK_AGAIN ? LOOKING : checking });

    const reply = replier(desk, (content) =>
      desk.client.chat.postEphemeral({ channel: subject.channel, user: user.id, ...content }),
    );
    await fill(desk, viewId, async () => {
      if (route === CHECK_AGAIN) return routesForm(desk, subject, user.id, confirmedOff);
      const run = await desk.runs.rollBack(clickOf(subject, user.id), { route, confirmedOff, typedName });
      const cluster = name(run.cluster);
      return formNotice(
        run.approval
          ? md`✋ The rollback of ${cluster} now waits for approval, on the run's card.`
          : md`⏪ The rollback of ${cluster} has begun. Follow it in the run's thread.`,
      );
    }).catch((error) => reply(refusal(desk, error)));
  });
}
