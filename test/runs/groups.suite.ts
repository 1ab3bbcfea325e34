import { describe, expect, it } from "vitest";
import { judgement } from "./scripted-cluster.ts";
import { approver, kinds, operator, requester, SUNDAY, second, windows, world } from "./world.ts";

const groups = { fleet: [["test", "edge"], ["prod"]] };

async function grouped({ edge = {}, ...prod } = {}) {
  const made = await world({ groups, others: { edge }, ...prod });
  for (const name of groups.fleet.flat()) made.script.clusters[name] = { version: "v1.30.1" };
  const ask = (actor = requester) => made.runs.requestGroup({ group: "Fleet", reason: "Patch day" }, actor);

  /** Ticks until a tick changes nothing, and returns the ticket and the state of each member's run. */
  async function settle({ id }, worker = made.worker) {
    for (let seen = ""; ; ) {
      await worker.tick();
      await worker.idle();
      const ticket = await made.runs.ticket(id);
      const states = ticket.members.map(({ run }) => run?.state);
      if (seen === `${ticket.revision}${states}`) return { ...ticket, states };
      seen = `${ticket.revision}${states}`;
    }
  }
  return { ...made, ask, settle };
}

describe("a group", () => {
  it("goes ring by ring through soaks and windows on one approval, across a restart", async () => {
    const { ask, answer, settle, clock, worker, replica, runs } = await grouped({
      windows,
      after: { cluster: "test", soak: "24h" },
    });
    const { ticket } = await ask();
    expect(ticket.members.map(({ ring, outline }) => `${ring} ${outline.to}`)).toEqual([
      "0 v1.30.3",
      "0 v1.30.3",
      "1 v1.30.3",
    ]);
    expect((await settle(ticket)).states).toEqual([undefined, undefined, undefined]);
    await answer("approve", ticket);
    const soaking = await settle(ticket);
    expect(soaking.states).toEqual(["succeeded", "succeeded", undefined]);
    expect(soaking.members[2].note).toContain("It has soaked at 2027-01-09 12:00 UTC");

    await worker.stop();
    const [one, other] = [replica().worker, replica().worker];
    clock.set("2027-01-09T12:00Z");
    await Promise.all([settle(ticket, one), settle(ticket, other)]);
    expect(await runs.history("prod")).toMatchObject([{ state: "waiting" }]);
    clock.set(SUNDAY);
    const done = await settle(ticket, one);
    expect(done.state).toBe("over");
    expect((await runs.changeRecord(done.members[2].run.id)).text).toContain("Approved by U0APPROVER1 in request 1");
  });

  it("halts at the first failure, pauses the rest of the ring, and stays halted after a retry", async () => {
    const { ask, settle, script, follow, press } = await grouped({ edge: { windows } });
    script.failing.add("test: swap");
    const { ticket } = await ask(operator);
    const halted = await settle(ticket);
    expect(halted).toMatchObject({ state: "halted", states: ["failed", "paused", undefined] });
    expect(halted.events.at(-1).text).toBe("Run 2 on test has failed.");
    script.failing.clear();
    follow(2);
    await press("retry");
    const later = await settle(ticket);
    expect(later).toMatchObject({ state: "halted", states: ["succeeded", "paused", undefined] });
    expect(later.revision).toBeGreaterThan(halted.revision);
  });

  it("needs as many approvers as its strictest cluster, each of whom may approve every one", async () => {
    const third = { ...second, id: "U0APPROVER3" };
    const { ask, answer, reload, settle } = await grouped({
      approvals: 2,
      approvers: [approver.id, second.id, third.id],
    });
    const { ticket } = await ask();
    await expect(answer("approve", ticket, third)).rejects.toThrow("needs an approver of test");
    expect((await answer("approve", ticket)).state).toBe("needs-approval");
    await answer("approve", ticket, second);
    expect((await settle(ticket)).state).toBe("over");
    reload({ groups, others: { edge: {} }, approvers: [third.id] });
    await expect(ask()).rejects.toMatchObject({ code: "no-approvers" });
  });

  it("lists what is at fault on each cluster, and skips one that is up to date", async () => {
    const { ask, script, settle } = await grouped();
    script.clusters.test.error = new Error("No route to host.");
    script.clusters.edge.findings = [judgement("budget")];
    expect((await ask()).blocked.map(({ note }) => note)).toEqual([
      "No route to host.",
      "The budget is in doubt.",
      undefined,
    ]);
    script.clusters.test = script.clusters.edge = { version: "v1.30.3" };
    const { ticket } = await ask(operator);
    expect(await settle(ticket)).toMatchObject({ state: "over", states: [undefined, undefined, "succeeded"] });
  });

  it("touches no cluster whose plan has changed since the approval, and begins no more once cancelled", async () => {
    const { ask, answer, script, settle, runs } = await grouped();
    const { ticket } = await ask(operator);
    script.review = (plan) => ({ plan: { ...plan, controlPlanes: ["cp2"] } });
    expect((await settle(ticket)).states).toEqual(["needs-approval", "needs-approval", undefined]);
    expect(script.calls).not.toContain("fetch");
    expect(kinds(await runs.view(2))).toEqual(["approved", "approval-needed"]);
    expect((await answer("cancel", ticket)).state).toBe("cancelled");
    for (const runId of [2, 3])
      await runs.act("approve", { runId, token: (await runs.view(runId)).token, actor: approver });
    expect((await settle(ticket)).states).toEqual(["succeeded", "succeeded", undefined]);
  });
});
