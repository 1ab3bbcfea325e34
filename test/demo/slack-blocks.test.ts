import { expect, test } from "vitest";
import { parseBlocks, parseView } from "../../src/demo/slack/blocks.ts";
import { actions, button, input, modal, mrkdwn, option, plain, section, startWorkspace } from "./slack-app.ts";

const x = (length) => "x".repeat(length);
const times = (length, make) => Array.from({ length }, (_, index) => make(String(index)));
const dividers = (count) => times(count, () => ({ type: "divider" }));
const message = (...blocks) => parseBlocks(blocks);
const confirming = (confirm) => message(actions(button("a", { confirm: { text: plain("a"), ...confirm } })));
const choosing = (type, count) => parseView(modal(input("a", { type, options: times(count, option) })));

test.each([
  ["blocks in a message", 50, (n) => parseBlocks(dividers(n))],
  ["a section's text", 3000, (n) => message(section(x(n)))],
  ["a section's fields", 10, (n) => message({ type: "section", fields: times(n, mrkdwn) })],
  ["a field", 2000, (n) => message({ type: "section", fields: [mrkdwn(x(n))] })],
  ["a header", 150, (n) => message({ type: "header", text: plain(x(n)) })],
  ["a block_id", 255, (n) => message({ type: "divider", block_id: x(n) })],
  ["a button's label", 75, (n) => message(actions(button(x(n))))],
  ["a button's value", 2000, (n) => message(actions(button("a", { value: x(n) })))],
  ["buttons in a row", 25, (n) => message(actions(...times(n, button)))],
  ["context elements", 10, (n) => message({ type: "context", elements: times(n, mrkdwn) })],
  ["a confirm dialog's title", 100, (n) => confirming({ title: plain(x(n)) })],
  ["a confirm dialog's text", 300, (n) => confirming({ text: mrkdwn(x(n)) })],
  ["a confirm dialog's button", 30, (n) => confirming({ deny: plain(x(n)) })],
  ["blocks in a modal", 100, (n) => parseView(modal(...dividers(n)))],
  ["a modal's title", 24, (n) => parseView({ ...modal(), title: plain(x(n)) })],
  ["private_metadata", 3000, (n) => parseView({ ...modal(), private_metadata: x(n) })],
  ["radio buttons", 10, (n) => choosing("radio_buttons", n)],
  ["a menu's options", 100, (n) => choosing("static_select", n)],
])("the limit on %s is %i", (_name, limit, parse) => {
  expect(() => parse(limit)).not.toThrow();
  expect(() => parse(limit + 1)).toThrow("Too big");
});

test.each([
  ["an unknown block", [{ type: "paragraph" }], "/0/type"],
  ["an unknown field", [{ ...section("a"), color: "red" }], "color"],
  ["empty text", [section("")], "/0/text/text"],
  ["an empty section", [{ type: "section" }], "text or fields"],
  ["a row with no buttons", [actions()], "/0/elements"],
  ["markup in a header", [{ type: "header", text: mrkdwn("a") }], "/0/text/type"],
  ["a repeated block_id", times(2, () => ({ type: "divider", block_id: "a" })), "block_id is used twice"],
  ["a repeated action_id", [actions(button("a"), button("a"))], "action_id is used twice"],
  ["too much in all", times(4, () => section(x(3000))), "characters of blocks"],
])("a post with %s is refused, and the refusal says where", async (_name, blocks, detail) => {
  const { slack, post } = await startWorkspace();
  await expect(post({ blocks })).rejects.toThrow(/invalid_blocks|msg_blocks_too_long/);
  expect(slack.refusals()[0].detail).toContain(detail);
});

test.each([
  [
    "an input but no submit button",
    { ...modal(input("a", { type: "plain_text_input" })), submit: undefined },
    "submit",
  ],
  [
    "an initial option that is not offered",
    modal(input("a", { type: "radio_buttons", options: [option("a")], initial_option: option("b") })),
    "initial option",
  ],
  ["over 250 kB", modal(...times(90, () => section(x(3000)))), "view_too_large"],
])("a modal with %s is refused", (_name, view, detail) => {
  expect(() => parseView(view)).toThrow(detail);
});
