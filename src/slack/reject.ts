import type { App } from "@slack/bolt";
import { z } from "zod";
import { type Desk, requireMember } from "./exchange.ts";
import { openForm, submissionOf, tellRefusal, typedText } from "./forms.ts";
import { REJECT_FORM, rejectForm } from "./views/reject-form.ts";

const subjectSchema = z.object({ runId: z.number(), token: z.string(), ticket: z.boolean(), channel: z.string() });
const submissionSchema = submissionOf(subjectSchema, z.object({ reason: typedText }));

type Subject = z.infer<typeof subjectSchema>;

const clickOf = ({ runId, token, channel }: Subject, id: string, reason?: string) =>
  ({ runId, ticketId: runId, token, actor: { via: "slack", id, channel }, reason }) as const;

/** Nobody is asked for a reason that would then be refused. */
export async function pressReject(desk: Desk, subject: Subject, user: string, trigger: string): Promise<void> {
  const click = clickOf(subject, user);
  await (subject.ticket ? desk.runs.checkTicket("reject", click) : desk.runs.check("reject", click));
  const view = await (subject.ticket ? desk.runs.ticket(subject.runId) : desk.runs.view(subject.runId));
  await openForm(desk, trigger, rejectForm(subject, view));
}

export function listenForRejections(app: App, desk: Desk): void {
  async function reject({ user, subject, values }: z.infer<typeof submissionSchema>): Promise<void> {
    requireMember(desk, user.team_id);
    const click = clickOf(subject, user.id, values.reason.trim());
    await (subject.ticket ? desk.runs.actOnTicket("reject", click) : desk.runs.act("reject", click));
  }

  app.view(REJECT_FORM, async ({ body, ack }) => {
    const submission = submissionSchema.parse(body);
    await ack();
    await reject(submission).catch(tellRefusal(desk, submission.subject.channel, submission.user.id));
  });
}
