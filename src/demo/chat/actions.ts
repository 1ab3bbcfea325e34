import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { UpkeelError } from "../../runtime/errors.ts";
import { buttonsIn } from "../slack/blocks.ts";
import { button } from "../slack/elements.ts";
import { parseOrRefuse } from "../slack/refusal.ts";
import type { SlackStandIn } from "../slack/stand-in.ts";
import { json } from "../slack/wire.ts";

const action = json.pipe(
  z.discriminatedUnion("type", [
    z.object({ type: z.literal("command"), user: z.string(), text: z.string() }),
    z.object({ type: z.literal("click"), user: z.string(), ts: z.string(), button }),
    z.object({
      type: z.literal("submit"),
      user: z.string(),
      viewId: z.string(),
      values: z.record(z.string(), z.union([z.string(), z.array(z.string())])),
    }),
    z.object({ type: z.literal("dismiss"), user: z.string() }),
  ]),
);

export interface Room {
  standIn: SlackStandIn;
  /** The people whom the page can act as, from the stand-in's directory. The first is chosen at the start. */
  users: readonly { id: string; name: string }[];
  /** The channel's id. */
  channel: string;
  /** Whole commands, such as `/upgrade status`, offered as buttons. */
  suggestions: readonly string[];
  /** The app's slash command. `/upgrade` unless said otherwise. */
  command?: string;
}

const refused = (message: string) => new UpkeelError("chat-action", message);

/** Does in the stand-in what the page posted. */
export async function act({ standIn, users, channel, command = "/upgrade" }: Room, body: string): Promise<unknown> {
  const asked = parseOrRefuse(action, body, "invalid_action");
  const { user } = asked;
  if (!users.some(({ id }) => id === user)) throw refused(`This page cannot act as ${user}.`);

  switch (asked.type) {
    case "command": {
      const line = asked.text.trim();
      const [first = ""] = line.split(/\s/, 1);
      if (first.toLowerCase() !== command) throw refused(`Only ${command} works here. Try ${command} help.`);
      return standIn.command({ user, channel, command, text: line.slice(first.length).trim() });
    }
    case "click": {
      const message = standIn.current(asked);
      if (!message || (message.visibleTo ?? user) !== user) throw refused("That message is gone.");
      // The card may have been edited while a confirm dialog was open. The click must not land on what replaced it.
      const block = message.blocks.find((each) => buttonsIn(each).some((now) => isDeepStrictEqual(now, asked.button)));
      if (!block) throw refused("That button changed before you pressed it. Read the message again.");
      return standIn.click({ user, message, label: String(asked.button.action_id), blockId: block.block_id });
    }
    case "submit": {
      const view = standIn.modal(user);
      if (view?.id !== asked.viewId) throw refused("That form is no longer open.");
      return standIn.submit({ user, view, values: asked.values });
    }
    case "dismiss":
      return standIn.dismiss({ user });
  }
}
