import fc from "fast-check";
import { expect, test } from "vitest";
import { parseBlocks, parseView } from "../../src/demo/slack/blocks.ts";
import { pingsOf, textOf } from "../../src/demo/slack/stand-in.ts";
import { procedureOf } from "../../src/planning/procedure.ts";
import { notice, withoutMentions } from "../../src/slack/blocks.ts";
import { code, codeBlock, md, upTo } from "../../src/slack/text.ts";
import { acceptForm } from "../../src/slack/views/accept-form.ts";
import { calendarReply } from "../../src/slack/views/calendar.ts";
import { clusterReply } from "../../src/slack/views/cluster-status.ts";
import { fleetReply } from "../../src/slack/views/fleet-status.ts";
import { groupBlockedReply } from "../../src/slack/views/group.ts";
import { helpReply } from "../../src/slack/views/help.ts";
import { planReply } from "../../src/slack/views/outline.ts";
import { phaseMessage } from "../../src/slack/views/phase.ts";
import { procedureLines } from "../../src/slack/views/procedure.ts";
import { historyReply, refusalText } from "../../src/slack/views/replies.ts";
import { requestForm } from "../../src/slack/views/request-form.ts";
import { rollbackForm } from "../../src/slack/views/rollback-form.ts";
import { messagesOf } from "../../src/slack/views/thread.ts";
import { ticketMessages } from "../../src/slack/views/ticket.ts";
import { runStateSchema } from "../../src/store/run-state.ts";
import { NOW, runOf } from "./run-view.ts";

const PIECES = [
  "<!channel>",
  "<@U0STRANGER>",
  "@here ",
  "```",
  "`",
  "&",
  '"',
  "\\",
  "\n",
  "*a* ",
  "😀",
  "\u0000",
  "w",
  " ",
];

const hostile = fc
  .tuple(fc.array(fc.constantFrom(...PIECES), { minLength: 1, maxLength: 4 }), fc.constantFrom(1, 30, 2000))
  .map(([pieces, times]) => pieces.join("").repeat(times));

const shape = fc.record({
  text: hostile,
  count: fc.constantFrom(1, 3, 21),
  state: fc.constantFrom("needs-approval", "failed", ...runStateSchema.options),
  standing: fc.constantFrom("running", "done", "failed", "stopped"),
  via: fc.constantFrom("slack", "cli"),
});

const largest = ["needs-approval", "failed", "running"].map((state) => [
  { text: '"&<!channel>'.repeat(state === "running" ? 1 : 100), count: 1000, state, standing: "running", via: "cli" },
]);

function expectAccepted({ text, blocks }) {
  const parsed = parseBlocks(JSON.parse(JSON.stringify(blocks)));
  expect(text.length).toBeGreaterThan(0);
  expect(text.length).toBeLessThanOrEqual(4000);
  expect(pingsOf({ text, blocks: parsed }).filter((id) => !/^U0REQUESTER$|^S0GROUP/.test(id))).toEqual([]);
  const all = textOf({ text, blocks: parsed });
  expect(all).not.toMatch(/@here|&(?!amp;|lt;|gt;)/);
  expect([0, 2]).toContain(all.split("```").length - 1);
}

test("every message of a run fits Slack's limits and pings no stranger, whatever its texts and size", () => {
  const holds = fc.property(shape, (each) => {
    const messages = messagesOf(runOf(each), ["U0REQUESTER"]);
    expect(new Set(messages.map(({ key }) => key)).size).toBe(messages.length);
    for (const { content } of messages) {
      expectAccepted(content);
      expect(pingsOf(withoutMentions(content))).toEqual([]);
    }
  });
  fc.assert(holds, { seed: 1, numRuns: 40, examples: largest });
});

test("every reply and the rollback form fit, for 300 clusters and 1,000 nodes", () => {
  const holds = fc.property(shape, (each) => {
    const { text, count } = each;
    const run = runOf(each);
    const links = new Map([[1, "https://example.slack.com/archives/C0UPGRADES/p1798848000000001"]]);
    const seen = {
      at: NOW,
      version: text,
      newerPatch: text,
      nodes: count,
      notReady: 1,
      endOfLife: { date: text, passed: true },
    };
    const status = { cluster: text, window: run.window, run, seen, unreachable: text };
    const fleet = Array.from({ length: Math.min(count, 300) }, (_, id) => ({
      ...status,
      run: id % 2 ? { ...run, id } : undefined,
    }));
    const waiting = fleet.map(() => ({ id: 1, kind: "group", subject: text, state: "failed" }));
    const nodes = run.workers.map((name, index) => ({ name, version: index + text, ready: false, cordoned: true }));
    const plan = planReply(run, md`closing`);
    expect(plan.length).toBeLessThanOrEqual(5);
    plan.forEach(expectAccepted);
    const pages = fleetReply(fleet, waiting, links, "/upgrade");
    expect(pages.length).toBeLessThanOrEqual(5);
    pages.forEach(expectAccepted);
    const spans = fleet.map(() => run.window.freeze);
    const calendar = { cluster: text, window: run.window, upcoming: spans, freezes: spans, oneOffs: spans };
    expectAccepted(
      calendarReply(calendar, Array(50).fill({ days: [1], from: "02:00", to: "06:00", zone: text }), "/upgrade"),
    );
    expectAccepted(
      groupBlockedReply(
        text,
        fleet.map(() => ({ cluster: text, note: text })),
        "/upgrade",
      ),
    );
    expectAccepted(clusterReply(status, { version: text, nodes }, links));
    expectAccepted(historyReply(text, Array(10).fill(run), links));
    const named = Object.fromEntries(fleet.map((_, index) => [index + text, []]));
    const config = { slack: { command: "/upgrade" }, clusters: named, groups: named };
    expectAccepted(helpReply(config, { verb: "help", unknown: { typed: text, nearest: text } }));
    expectAccepted(notice(refusalText(text.replaceAll("@U0", ""))));

    const unreachable = Array.from({ length: count }, (_, index) => index + text);
    const routes = ["clean-up", "revert", "restore"].map((route) => ({
      route,
      summary: text,
      loses: run.workers,
      unreachable,
    }));
    const subject = { runId: 1, token: run.token, cluster: "c".repeat(63), channel: "C0UPGRADES" };
    const form = parseView(JSON.parse(JSON.stringify(rollbackForm(subject, routes, unreachable.slice(0, 1)))));
    expect(pingsOf(form)).toEqual([]);
    expect(pingsOf(parseView(JSON.parse(JSON.stringify(acceptForm(subject, run.findings)))))).toEqual([]);
  });
  fc.assert(holds, { seed: 2, numRuns: 25, examples: largest });
});

test("every message of a window, a freeze and a group fits, and each overridden freeze is shown", () => {
  const ticketState = fc.constantFrom("active", "over", "halted", "rejected", "cancelled");
  const holds = fc.property(shape, ticketState, (each, later) => {
    const { distribution: text, workers, ...run } = runOf({ ...each, count: Math.min(each.count, 60) });
    const outline = { ...run, workers, findings: run.findings.slice(0, 2), procedure: { turns: [], extras: [] } };
    const beats = workers.map((_, index) => ({ ...run.window.freeze, reason: `freeze ${index}. ${text}` }));
    const members = workers.map((_, index) => ({ cluster: index + text, ring: index % 20, outline, run, note: text }));
    const ticket = { ...run, state: run.approval ? run.state : later, start: NOW, end: NOW + 1, beats, members };
    const [window] = ["window", "freeze", "group"].map((kind) => {
      const contents = ticketMessages({ ...ticket, kind, group: text }).map(({ content }) => content);
      contents.forEach(expectAccepted);
      return contents.map(textOf).join();
    });
    expect(window.match(/freeze \d+\./g)).toEqual(beats.map((_, index) => `freeze ${index}.`));
  });
  fc.assert(holds, { seed: 3, numRuns: 15, examples: largest.map(([each]) => [each, "halted"]) });
});

test("status names each of 300 clusters, and the form offers each of 500", () => {
  const fleet = Array.from({ length: 500 }, (_, index) => ({
    cluster: `edge-store-${index}`,
    window: { open: false, opensAt: NOW + (index % 7) * 3_600_000, closesAt: null },
    seen: { version: `v1.29.${index % 4}`, newerPatch: "v1.29.15", endOfLife: { date: "2025-02-28", passed: true } },
  }));
  const told = fleetReply(fleet.slice(0, 300), [], new Map(), "/upgrade").map(textOf).join();
  expect(new Set(told.match(/edge-store-\d+/g)).size).toBe(300);
  const form = parseView(JSON.parse(JSON.stringify(requestForm("C0UPGRADES", fleet, { all: [["edge-store-1"]] }))));
  expect(textOf(form).match(/edge-store-\d+/g)).toHaveLength(500);
});

test("a plan's pools are listed in order with their own limits, and each hook once", () => {
  const step = (kind, title, params = {}) => ({ kind, title, params });
  const hooks = [step("gate-hook", 'wait for "smoke"', { moment: "afterNode" }), step("reboot", "reboot")];
  const stage = (title, limit, ...lanes) => ({
    ...{ title, limit, outage: {} },
    lanes: lanes.map((steps, index) => ({ target: `w${index}`, steps })),
  });
  const drained = [step("drain", "drain"), ...hooks];
  const stages = [
    stage("Canary", 1, drained),
    stage("Pool web", 2, drained, drained, hooks),
    stage("Pool gpu", 9, [], []),
  ];
  const lines = procedureLines({ rules: { policy: "set" }, procedure: procedureOf({ stages }) });
  expect(lines.map(({ text }) => text)).toEqual([
    "*Workers, in this order*",
    "1. Canary: w0",
    "2. Pool web: 3 nodes, 2 at a time, 1 with no drain",
    "3. Pool gpu: 2 nodes, 2 at a time, with no drain",
    ...["*While a node is drained*", "• reboot", "*After each node*", '• wait for "smoke"'],
  ]);
});

test("a long phase is told in groups of nodes, and a group that has not begun has no message", () => {
  const run = runOf({ text: "w", count: 45, state: "running", standing: "running", via: "slack" });
  for (const lane of run.phases[1].lanes.slice(40)) Object.assign(lane, { state: "pending", startedAt: undefined });
  const titles = messagesOf(run, []).flatMap(({ key, content }) => (key.startsWith("phase") ? [content.text] : []));
  expect(titles).toEqual(["w: running", "w (1–20 of 45): running", "w (21–40 of 45): running"]);
});

test.each([
  [md`${"<!channel> & <@U0STRANGER>"}`, "&lt;!channel&gt; &amp; &lt;@U0STRANGER&gt;"],
  [md`${"@here"}`, "@\u2060here"],
  [md`${"*bold* in /etc/*.conf, a_b_c"}`, "∗bold∗ in /etc/*.conf, a_b_c"],
  [md`${"run `ls *a*` or ``` it"}`, "run `ls *a*` or ˋˋˋ it"],
  [md`${"two\nlines"}`, "two lines"],
  [md`${"--token abcdef.0123456789abcdef"}`, "--token [redacted]"],
  [upTo(12, "&&&&"), "&amp;&amp;…"],
  [code("a`b"), "`aˋb`"],
  [codeBlock(["``` <!here>"], 80), "```\nˋˋˋ &lt;!here&gt;\n```"],
])("a value stays text: %j", ({ text }, expected) => {
  expect(text).toBe(expected);
});

test("a finished lane shows how long it took only from a second up", () => {
  const lane = (target, ms) => ({ target, stage: "Stage", state: "done", startedAt: 1, finishedAt: 1 + ms, notes: [] });
  const shown = (...lanes) =>
    phaseMessage({ id: "stage", title: md`Stage`, lanes, state: "done", startedAt: 1 }).blocks[0].text.text;
  expect(shown(lane("w1", 999), lane("w2", 1000))).toBe("✅ *Stage* · 1 s\n✅ w1\n✅ w2 · 1 s");
  expect(shown(lane("w1", 0))).toBe("✅ *Stage* · w1");
});

test("among many lanes a failure comes first, and those at the same step share a line", () => {
  const lanes = Array.from({ length: 20 }, (_, index) => ({
    ...{ target: `w${index}`, stage: "Nodes", notes: [], state: index === 15 ? "failed" : "stopped" },
    current: index === 15 ? { title: "drain", note: "It broke." } : { title: "smoke test" },
  }));
  const { blocks } = phaseMessage({ id: "nodes", title: md`Nodes`, lanes, state: "failed", startedAt: 1 });
  const [, ...lines] = blocks[0].text.text.split("\n");
  expect(lines).toEqual(["❌ w15: drain", "      ↳ It broke.", "⏸️ w0 and 18 more: smoke test"]);
});
