import { expect, test } from "vitest";
import { buttonsOf, textOf } from "../../src/demo/slack/stand-in.ts";
import {
  APPROVER,
  actions,
  button,
  CHANNEL,
  input,
  modal,
  option,
  REQUESTER,
  section,
  startWorkspace,
} from "./slack-app.ts";

const typed = { user: REQUESTER, channel: CHANNEL, text: "prod v1.30.9" };

/** Types a command, and returns what Bolt gave its listener. */
async function typeCommand({ slack, startApp }, command = typed) {
  const app = await startApp();
  const heard = new Promise((resolve) => app.command("/upgrade", (args) => args.ack().then(() => resolve(args))));
  await slack.command(command);
  return { app, ...(await heard) };
}

test("a command reaches Bolt, and its ack shows to that user alone", async () => {
  const { slack, startApp } = await startWorkspace();
  (await startApp()).command("/upgrade", ({ command, ack }) => ack(`${command.user_id} typed ${command.text}`));
  const ack = await slack.command(typed);
  expect(ack).toEqual({ payload: { text: `${REQUESTER} typed prod v1.30.9` }, ms: expect.any(Number) });
  expect(slack.ephemerals(REQUESTER).map(textOf)).toEqual([ack.payload.text]);
  expect([...slack.ephemerals(APPROVER), ...slack.messages(), ...slack.refusals()]).toEqual([]);
});

test("an ack with bad blocks shows nothing and is recorded", async () => {
  const { slack, startApp } = await startWorkspace();
  (await startApp()).command("/upgrade", ({ ack }) => ack({ blocks: [section("")] }));
  await slack.command(typed);
  expect(slack.ephemerals(REQUESTER)).toEqual([]);
  expect(slack.refusals()).toMatchObject([{ method: "ack", error: "invalid_blocks" }]);
});

test("a command fails when no app is connected, or none acknowledges it", async () => {
  const { slack, startApp } = await startWorkspace({ ackWithinMs: 10 });
  await expect(slack.command(typed)).rejects.toThrow("not connected");
  await startApp();
  await expect(slack.command(typed)).rejects.toThrow("did not answer");
  expect(slack.refusals()).toMatchObject([{ error: "operation_timeout" }]);
});

test("a response_url works five times, also where the bot is no member", async () => {
  const workspace = await startWorkspace();
  const { respond } = await typeCommand(workspace, { ...typed, channel: "C0UNINVITED" });
  for (const text of "12345") await respond(text);
  await expect(respond("6")).rejects.toThrow("404");
  expect(workspace.slack.ephemerals(REQUESTER).map(textOf).join("")).toBe("12345");
});

test("a response_url ends after 30 minutes", async () => {
  const workspace = await startWorkspace();
  const { respond } = await typeCommand(workspace);
  workspace.advance(30 * 60_000);
  await respond({ text: "in time", response_type: "in_channel" });
  workspace.advance(1);
  await expect(respond("late")).rejects.toThrow("404");
  expect(workspace.slack.messages().map(textOf)).toEqual(["in time"]);
});

test("a trigger works once, and not after 3 s", async () => {
  const workspace = await startWorkspace();
  const open = ({ body }) => workspace.client.views.open({ trigger_id: body.trigger_id, view: modal() });
  const first = await typeCommand(workspace);
  await open(first);
  await expect(open(first)).rejects.toThrow("exchanged_trigger_id");
  const second = await typeCommand(workspace);
  workspace.advance(3001);
  await expect(open(second)).rejects.toThrow("expired_trigger_id");
});

test("a click on an outdated copy carries the old button and the user's own workspace", async () => {
  const { slack, client, post, startApp } = await startWorkspace();
  const old = await post({ blocks: [actions(button("Approve", { value: "plan-1" }))] });
  await client.chat.update({ channel: CHANNEL, ts: old.ts, text: "Running", blocks: [actions(button("Pause"))] });
  (await startApp()).action("Approve", async ({ ack, action, body, respond }) => {
    await ack();
    await respond({ text: `${action.value} ${body.user.team_id}`, replace_original: false });
  });
  await slack.click({ user: APPROVER, message: old, label: "Approve", teamId: "T0OUTSIDE" });
  expect((await slack.until(() => slack.ephemerals(APPROVER)[0])).text).toBe("plan-1 T0OUTSIDE");
  expect(buttonsOf(slack.current(old))).toEqual(["Pause"]);
  await expect(slack.click({ user: APPROVER, message: slack.current(old), label: "Approve" })).rejects.toThrow("Pause");
});

test("a response to a click replaces the message unless it says not to", async () => {
  const { slack, post, startApp } = await startWorkspace();
  const message = await post({ blocks: [actions(button("Approve"))] });
  (await startApp()).action("Approve", ({ ack, respond }) => ack().then(() => respond("No.")));
  await slack.click({ user: APPROVER, message, label: "Approve" });
  await slack.until(() => slack.current(message).edits);
  expect(slack.messages().map(textOf)).toEqual(["No."]);
});

test("a form stays open with the app's errors, and closes once accepted", async () => {
  const workspace = await startWorkspace();
  const { slack, client } = workspace;
  const { app, body } = await typeCommand(workspace);
  const options = [option("revert"), option("restore")];
  const form = modal(
    input("name", { type: "plain_text_input", action_id: "a" }),
    input("route", { type: "radio_buttons", action_id: "a", options, initial_option: options[0] }),
    input("also", { type: "checkboxes", action_id: "a", options }, { optional: true }),
  );
  await client.views.open({ trigger_id: body.trigger_id, view: form });
  let state = {};
  app.view("form", ({ ack, view }) => {
    state = view.state.values;
    return state.name.a.value === "prod" ? ack() : ack({ response_action: "errors", errors: { name: "Type prod." } });
  });
  const submit = (values) => slack.submit({ user: REQUESTER, view: slack.modal(REQUESTER), values });

  await expect(submit({})).rejects.toThrow('"name" is required');
  await expect(submit({ name: "prod", route: "undo" })).rejects.toThrow("revert, restore");
  await submit({ name: "dev" });
  expect(slack.modal(REQUESTER).errors).toEqual({ name: "Type prod." });
  await submit({ name: "prod", also: ["restore"] });
  expect(state).toMatchObject({
    route: { a: { selected_option: options[0] } },
    also: { a: { selected_options: [options[1]] } },
  });
  expect(slack.modal(REQUESTER)).toBeUndefined();
});

test("each envelope goes to one replica, and one delivered twice to both", async () => {
  const { slack, startApp } = await startWorkspace();
  const heard = [];
  for (const replica of ["a", "b"]) {
    (await startApp()).command("/upgrade", async ({ ack, respond }) => {
      heard.push(replica);
      await ack();
      await respond("heard");
    });
  }
  await slack.command(typed);
  await slack.command(typed);
  expect(heard).toEqual(["a", "b"]);
  slack.faults.deliverNextTwice();
  await slack.command(typed);
  await slack.until(() => slack.ephemerals(REQUESTER).length === 4);
  expect(heard.toSorted()).toEqual(["a", "a", "b", "b"]);
});
