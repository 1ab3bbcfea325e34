import { expect, test } from "vitest";
import { textOf } from "../../src/demo/slack/stand-in.ts";
import { card } from "../../src/slack/views/card.ts";
import { eventMessage } from "../../src/slack/views/events.ts";
import { groupFace } from "../../src/slack/views/group.ts";
import { partsOf, phaseMessage } from "../../src/slack/views/phase.ts";
import { NOW, runOf } from "./run-view.ts";

const approver = { via: "slack", id: "U0APPROVER" };
const runIn = (state, ...kinds) => ({
  ...runOf({ text: "w", count: 5, state, standing: "running", via: "slack" }),
  decision: undefined,
  events: kinds.map((kind, id) => ({ id, kind, at: NOW, serial: 0, by: approver })),
});
const lane = (target, more) => ({ target, stage: "Nodes", state: "done", startedAt: NOW, notes: [], ...more });
const messagesFor = (phase, lanes) =>
  partsOf({ id: phase, phase, title: "Phase", state: "running", lanes }).map((part) => textOf(phaseMessage(part)));

test.each([
  ["paused", "pause-asked"],
  ["cancelled", "cancel-asked"],
  ["abandoned", "abandon-asked"],
])("a %s card names who asked for that", (state, kind) => {
  expect(textOf(card(runIn(state, kind)))).toContain("At the request of <@U0APPROVER>");
});

test("a pause that was lifted is not blamed for a later one", () => {
  expect(textOf(card(runIn("paused", "pause-asked", "resumed")))).not.toContain("At the request of");
});

test("an abandoned card says how far the upgrade came", () => {
  expect(textOf(card(runIn("abandoned")))).toContain("stopped after 1 of 2 steps");
});

test("many nodes at the same step are counted on the card", () => {
  expect(textOf(card(runIn("running")))).toContain("*Now:* 10 nodes: w\n");
});

test("a break-glass request gives its reason once, as a reason", () => {
  const by = { via: "cli", id: "on-call", reason: "Slack is down" };
  const told = textOf(eventMessage({ kind: "requested", at: NOW, by, text: by.reason }));
  expect(told.match(/.*Slack is down/g)).toEqual(["*Reason:* Slack is down"]);
});

test("each message of a long rollback names its stage", () => {
  const lanes = ["Revert", "Tidy up"].flatMap((stage) =>
    Array.from({ length: 20 }, (_, n) => lane(`w${n}`, { stage })),
  );
  const [first, second] = messagesFor("roll-back", lanes);
  expect(first).toContain("w0 · Revert");
  expect(second).toContain("w0 · Tidy up");
});

test("the changes to commit to Git are shown whole and once, a line each", () => {
  const edits = Array.from({ length: 20 }, (_, n) => `spec.field${n}: v1.29.4 → v1.30.14`);
  const note = edits.join("; ");
  const current = { title: "wait for Flux", note: `Waiting for Flux to sync: ${note}` };
  const [told] = messagesFor("nodes", [
    lane("md-0", { state: "running", current, notes: [{ title: "commit", note }] }),
  ]);
  expect(told.match(/spec\.field.*/g)).toEqual(edits);
});

test("a large group tells patched clusters from current ones, and puts a failure under its ring", () => {
  const outline = { ...runIn("failed"), from: "v1.29.4", to: "v1.29.15" };
  const members = [
    { cluster: "eu", ring: 0, outline, run: { id: 7, state: "failed" } },
    { cluster: "us", ring: 0, outline, run: { id: 6, state: "succeeded" } },
    ...Array.from({ length: 20 }, (_, n) => ({ cluster: `shop-${n}`, ring: 1 })),
  ];
  expect(groupFace({ group: "shops", members }).blocks[0].text.text.split("\n")).toEqual([
    "*Ring 1*: 1 patched · 1 to patch, to v1.29.15",
    "❌ *eu* v1.29.4 → v1.29.15",
    "      ↳ Failed · run 7",
    "*Ring 2*: 20 up to date",
  ]);
});
