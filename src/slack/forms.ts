import type { ModalView } from "@slack/types";
import { z } from "zod";
import type { Click } from "../runs/runs.ts";
import { messageOf, UpkeelError } from "../runtime/errors.ts";
import { type Desk, explained, refusal, replier } from "./exchange.ts";
import { type FormSubject, formNotice } from "./views/form.ts";
import { refusalText } from "./views/replies.ts";

/** An input block's state. Every input's action is named `value`. */
export const input = <T extends z.ZodType>(state: T) => z.object({ value: state });

export const typedText = input(z.object({ value: z.string().nullish() })).transform(({ value }) => value.value ?? "");

export const subjectSchema = z.object({
  runId: z.number(),
  token: z.string(),
  cluster: z.string(),
  channel: z.string(),
  receipts: z.record(z.string(), z.string()).optional(),
});

export const chosen = <T>(value: z.ZodType<T>) =>
  input(z.object({ selected_option: z.object({ value }) })).transform(({ value }) => value.selected_option.value);

/** A form with the inputs `values`, which has carried `subject` since it was opened. */
export const submissionOf = <Subject, Values>(subject: z.ZodType<Subject>, values: z.ZodType<Values>) =>
  z
    .object({
      user: z.object({ id: z.string(), team_id: z.string().optional() }),
      view: z.object({ id: z.string(), private_metadata: z.string(), state: z.object({ values }) }),
    })
    .transform(({ user, view }) => ({
      user,
      viewId: view.id,
      subject: subject.parse(JSON.parse(view.private_metadata)),
      values: view.state.values,
    }));

export const clickOf = ({ runId, token, channel }: FormSubject, id: string): Click => ({
  runId,
  token,
  actor: { via: "slack", id, channel },
});

/** Returns the id of the open form. */
export async function openForm({ client }: Desk, trigger_id: string, view: ModalView): Promise<string> {
  const opened = await client.views.open({ trigger_id, view }).catch((error) => {
    throw new UpkeelError("slack-form", `Slack did not open the form: ${messageOf(error)}.`, { fix: "Try again." });
  });
  return z.object({ id: z.string() }).parse(opened.view).id;
}

/** Puts what `work` makes in the open form. A refusal goes there too, and is thrown on. */
export async function fill(desk: Desk, view_id: string, title: string, work: () => Promise<ModalView>): Promise<void> {
  const show = (view: ModalView) =>
    desk.client.views.update({ view_id, view }).catch((error) => {
      desk.log.info(`the form was not updated, and may have been closed: ${messageOf(error)}`);
    });
  try {
    await show(await work());
  } catch (error) {
    const words = explained(desk, error);
    await show(formNotice(title, refusalText(words)));
    throw new UpkeelError("form-refused", words);
  }
}

/** The person may have closed the form, so a refusal is also told in the channel. */
export const tellRefusal = (desk: Desk, channel: string, user: string) => (error: unknown) =>
  replier(desk, (content) => desk.client.chat.postEphemeral({ channel, user, ...content }))(refusal(desk, error));
