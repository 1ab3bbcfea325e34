import { z } from "zod";
import { UpkeelError } from "../../runtime/errors.ts";
import { buttonsIn, parseView } from "./blocks.ts";
import { buttonsOf } from "./content.ts";
import { type FormValues, fillForm } from "./form.ts";
import { parseOrRefuse, Refusal } from "./refusal.ts";
import { type Prompt, showResponse } from "./responses.ts";
import type { Ack, Sockets } from "./sockets.ts";
import type { Tickets } from "./tickets.ts";
import { wireMessage, wireView } from "./wire.ts";
import { APP, type Message, type Modal, type Workspace } from "./workspace.ts";

interface Actor {
  user: string;
  /** The user's own workspace, when it is not the one in the directory. */
  teamId?: string;
}

/** Each action resolves once the app has acknowledged it, and rejects when the app does not in time. */
export interface UserActions {
  command(action: Actor & { channel: string; text: string; command?: string }): Promise<Ack>;
  /** Presses a button, by label or `action_id`, and confirms if it asks. The message may be an outdated copy. */
  click(action: Actor & { message: Message; label: string; blockId?: string }): Promise<Ack>;
  /** Inputs left out keep their initial values. */
  submit(action: Actor & { view: Modal; values?: FormValues }): Promise<Ack>;
  /** Closes the user's modal without submitting it. */
  dismiss(action: Actor): Promise<void>;
}

interface Parts {
  workspace: Workspace;
  sockets: Sockets;
  triggers: Tickets<string>;
  responseUrl(prompt: Prompt): string;
}

const submissionAnswer = z.discriminatedUnion("response_action", [
  z.object({ response_action: z.literal("errors"), errors: z.record(z.string(), z.string().min(1)) }),
  z.object({ response_action: z.literal("update"), view: z.unknown() }),
  z.object({ response_action: z.literal("clear") }),
]);

const isEmpty = (payload: unknown) => !payload || Object.keys(payload).length === 0;

export function userActions({ workspace, sockets, triggers, responseUrl }: Parts): UserActions {
  function interaction(type: string, { user, teamId }: Actor) {
    const { id, name, teamId: home = APP.teamId } = workspace.user(user);
    return {
      type,
      api_app_id: APP.appId,
      team: { id: APP.teamId, domain: "stand-in" },
      user: { id, name, username: name, team_id: teamId ?? home },
      trigger_id: triggers.issue(id),
      is_enterprise_install: false,
    };
  }

  /** Slack cannot answer an ack, so the app never learns that its payload was refused. */
  function honour(ack: Ack, show: () => void): Ack {
    try {
      show();
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      workspace.record("ack", error);
    }
    return ack;
  }

  function answerSubmission(user: string, view: Modal, payload: unknown): void {
    const answer = isEmpty(payload) ? undefined : parseOrRefuse(submissionAnswer, payload, "invalid_response_action");
    if (answer?.response_action === "update") {
      workspace.show(user, parseView(answer.view), view.id);
    } else if (answer?.response_action === "errors") {
      const inputs = view.blocks.filter((block) => block.type === "input").map((block) => block.block_id);
      const stray = Object.keys(answer.errors).find((id) => !inputs.includes(id));
      if (stray) throw new Refusal("invalid_response_action", `no input block is named ${stray}`);
      workspace.modals.set(user, { ...view, errors: answer.errors });
      workspace.changed();
    } else if (workspace.modals.get(user)?.id === view.id) {
      workspace.closeModal(user);
    }
  }

  return {
    async command({ channel, text, command = "/upgrade", ...actor }) {
      const { user, team, trigger_id, api_app_id } = interaction("slash_commands", actor);
      const prompt = { user: user.id, channel };
      const where = { team_id: user.team_id, team_domain: team.domain, channel_id: channel };
      const names = { channel_name: workspace.channel(channel).name, user_id: user.id, user_name: user.name };
      const payload = { ...where, ...names, api_app_id, command, text, trigger_id, response_url: responseUrl(prompt) };
      const ack = await sockets.deliver("slash_commands", payload, true);
      return isEmpty(ack.payload) ? ack : honour(ack, () => showResponse(workspace, prompt, ack.payload));
    },

    async click({ message, label, blockId, ...actor }) {
      const button = message.blocks
        .flatMap((block) => buttonsIn(block).map((each) => ({ ...each, block_id: block.block_id })))
        .filter((each) => !blockId || each.block_id === blockId)
        .find((each) => each.text.text === label || each.action_id === label);
      if (!button) {
        const offered = buttonsOf(message).join(", ") || "none";
        throw new UpkeelError("slack-no-button", `The message has no "${label}" button. It has: ${offered}.`);
      }
      const { channel, ts, thread_ts, visibleTo } = message;
      const payload = {
        ...interaction("block_actions", actor),
        channel: { id: channel, name: workspace.channel(channel).name },
        container: { type: "message", channel_id: channel, message_ts: ts, thread_ts, is_ephemeral: !!visibleTo },
        message: visibleTo ? undefined : wireMessage(message),
        actions: [{ ...button, action_ts: workspace.nextTs() }],
        response_url: responseUrl({ user: actor.user, channel, clicked: message }),
      };
      return sockets.deliver("interactive", payload, false);
    },

    async submit({ view, values = {}, ...actor }) {
      const filled = wireView(view, fillForm(view, values));
      const payload = { ...interaction("view_submission", actor), view: filled, response_urls: [] };
      const ack = await sockets.deliver("interactive", payload, true);
      return honour(ack, () => answerSubmission(actor.user, view, ack.payload));
    },

    async dismiss(actor) {
      const view = workspace.modals.get(actor.user);
      workspace.closeModal(actor.user);
      if (!view?.notify_on_close) return;
      const payload = { ...interaction("view_closed", actor), view: wireView(view), is_cleared: false };
      await sockets.deliver("interactive", payload, false);
    },
  };
}
