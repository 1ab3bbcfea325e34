import type { App } from "@slack/bolt";
import { z } from "zod";
import { pressApprove } from "./accept.ts";
import { type Desk, refusal, requireMember, responder } from "./exchange.ts";
import { pressReject } from "./reject.ts";
import { openRollback } from "./rollback.ts";
import { actionSchema, buttonValueSchema } from "./views/buttons.ts";

const clickSchema = z.object({
  user: z.object({ id: z.string(), team_id: z.string().optional() }),
  trigger_id: z.string(),
  container: z.object({ channel_id: z.string(), message_ts: z.string() }),
  message: z.object({ thread_ts: z.string().optional() }).optional(),
  actions: z.tuple([z.object({ action_id: actionSchema, value: buttonValueSchema })]),
});

async function press(desk: Desk, { user, trigger_id, container, actions }: z.infer<typeof clickSchema>) {
  const [{ action_id: action, value: pressed }] = actions;
  const { ticket, ...value } = pressed;
  const channel = container.channel_id;
  requireMember(desk, user.team_id);
  const click = { ...value, actor: { via: "slack", id: user.id, channel } } as const;
  if (action === "reject") return pressReject(desk, { ...pressed, channel }, user.id, trigger_id);
  if (ticket) {
    const asked = z.enum(["approve", "cancel"]).parse(action);
    return void (await desk.runs.actOnTicket(asked, { ...click, ticketId: click.runId }));
  }
  if (action === "approve") return pressApprove(desk, click, channel, trigger_id);
  if (action !== "roll-back") return void (await desk.runs.act(action, click));
  await openRollback(desk, trigger_id, user.id, async () => {
    const { cluster } = await desk.runs.view(value.runId);
    return { ...value, cluster, channel };
  });
}

export function listenForClicks(app: App, desk: Desk): void {
  app.action(/^/, async ({ body, ack, respond }) => {
    await ack();
    const click = clickSchema.parse(body);
    // A card with replies names itself as its thread, and whoever pressed it is looking at the channel.
    const thread = click.message?.thread_ts;
    const reply = responder(desk, respond, thread === click.container.message_ts ? undefined : thread);
    await press(desk, click).catch((error) => reply(refusal(desk, error)));
  });
}
