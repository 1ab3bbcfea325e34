export const NOW = Date.UTC(2027, 0, 2);

/** A view in which every text is `text` and every list is `count` long, or as near as is sensible. */
export function runOf({ text, count, state, standing, via }) {
  const many = (make, most = count) => Array.from({ length: Math.min(count, most) }, (_, index) => make(index));
  const extent = { state: standing, done: 1, total: 2, startedAt: NOW, finishedAt: NOW + 1 };
  const person = via === "cli" ? { via, id: text, reason: text, now: true } : { via, id: "U0REQUESTER" };
  const lane = (index) => ({
    ...extent,
    target: `${index}${text}`,
    stage: text,
    current: standing === "done" ? undefined : { title: text, attempt: 2, startedAt: NOW, note: text },
    notes: [{ title: text, note: text }],
  });
  const phases = ["stage", "nodes"].map((phase) => ({ ...extent, id: phase, phase, title: text, lanes: many(lane) }));
  const plan = { ...extent, serial: 0, purpose: "upgrade", from: text, to: text, phases };
  const texts = many(() => text);
  const failure = {
    ...{ eventId: 0, serial: 0, at: NOW, stepId: text, target: text, title: text, message: text, fix: text },
    ...{ cause: { kind: text, summary: text }, evidence: texts, retry: "no", state: text },
  };
  const approvers = many((index) => `S0GROUP${"0".repeat(10)}${index}`, 100);
  const kinds = ["failed", "requested", "rollback-asked", "approval-needed", "replanned", "succeeded", "abandoned"];
  kinds.push("nudge", "decision-needed", "halted", "unfroze", "reminder");
  const freeze = { id: text, start: NOW, end: NOW + 1, reason: text, by: person };
  return {
    ...{ id: 1, cluster: text, channel: "C0UPGRADES", from: text, to: `v${text}`, state, requester: person },
    ...{ reason: text, requestedAt: NOW, finishedAt: NOW, distribution: text, hops: texts, estimateMs: 1000 },
    ...{
      controlPlanes: texts,
      workers: texts,
      rules: { maxUnavailable: 2, policy: "set" },
      token: "20270102-000000-abcdef12.1",
    },
    findings: many((index) => ({ id: text, severity: index % 2 ? "blocker" : "note", summary: text, fix: text }), 100),
    window: { open: false, opensAt: NOW, closesAt: NOW + 1, freeze },
    timing: { startsAt: NOW, closesAt: NOW + 1, fits: false, fromHistory: true },
    ...{ notify: approvers, group: { ticketId: 2, name: text }, decision: state === "paused" && { question: text } },
    procedure: {
      turns: many(() => ({ title: text, first: text, nodes: count, atOnce: 2, undrained: 1 }), 50),
      extras: many(() => ({ moment: "beforeNode", title: text }), 100),
    },
    actions: ["approve", "reject", "cancel", "abandon"],
    approval:
      state === "needs-approval"
        ? {
            purpose: "upgrade",
            askedBy: person,
            why: text,
            loses: texts,
            accepts: texts,
            needed: 2,
            given: [],
            approvers,
            expiresAt: NOW,
          }
        : undefined,
    ...{ approvedBy: many(() => person), plans: [plan], current: plan, phases },
    ...{ failure: state === "failed" ? failure : undefined, failures: [failure] },
    events: kinds.map((kind, id) => ({
      id,
      at: NOW,
      kind,
      serial: 0,
      by: person,
      text: many(() => text, 30).join("\n"),
    })),
  };
}
