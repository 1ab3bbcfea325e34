import { describe, expect, it } from "vitest";
import { laneOf } from "./scripted-cluster.ts";
import { configText, kinds, operator, windows, world } from "./world.ts";

describe("the worker", () => {
  it("leaves a leased run alone, takes over a lapsed one with no review, and fences the old owner out", async () => {
    const { upTo, replica, settle, lapse, script, view } = await world();
    const { work } = await upTo("swap");
    const other = replica().worker;
    expect((await settle(other)).state).toBe("running");
    await lapse();
    const done = await settle(other);
    expect(kinds(done).slice(-2)).toEqual(["taken-over", "succeeded"]);
    expect(script.calls.slice(-4)).toEqual(["swap", "fence", "swap", "verify"]);
    expect(script.epochs.at(-1)).toBeGreaterThan(work.epoch);

    const late = work.journal.record("swap", { state: "failed", attempt: 1, startedAt: 0 });
    await expect(late).rejects.toMatchObject({ code: "lease-lost" });
    await expect(work.journal.confirmLease()).rejects.toMatchObject({ code: "lease-lost" });
    expect(work.abort.aborted).toBe(true);
    expect(await view()).toEqual(done);
  });

  it("renews its leases on every tick", async () => {
    const { upTo, replica, settle, lapse, worker } = await world();
    await upTo("swap");
    await lapse();
    await worker.tick();
    expect((await settle(replica().worker)).state).toBe("running");
  });

  it("hands over at once when it is stopped", async () => {
    const { upTo, replica, settle, worker, script } = await world();
    const { work } = await upTo("swap");
    await worker.stop();
    expect(work.abort.aborted).toBe(true);
    expect((await settle(replica().worker)).state).toBe("succeeded");
    expect(script.open).toBe(0);
  });

  it("starts no step while the database is away, and goes on when it is back", async () => {
    const { upTo, link, worker, script, settle } = await world();
    const { pass } = await upTo("drain");
    link.away = true;
    pass();
    await worker.idle();
    await worker.tick();
    expect(script.calls.at(-1)).toBe("drain");
    link.away = false;
    await worker.tick();
    expect(await settle()).toMatchObject({ state: "succeeded", failures: [] });
  });

  it("does not retry a step that failed just before its worker died", async () => {
    const { upTo, worker, replica, settle, script, press } = await world();
    const { work } = await upTo("swap");
    await work.journal.record("swap", { state: "failed", attempt: 1, startedAt: 0, note: "No kubelet." });
    await worker.stop();
    const other = replica().worker;
    expect((await settle(other)).failure).toMatchObject({ stepId: "swap", message: "No kubelet." });
    expect(script.calls.filter((call) => call === "swap")).toHaveLength(1);
    await press("retry");
    expect((await settle(other)).state).toBe("succeeded");
  });

  it.each([
    ["succeeded", ({ press }) => press("retry")],
    ["rolled-back", ({ rollBack }) => rollBack({ route: "revert" })],
  ])("first finishes the other nodes in hand, starts no more, and can then end %s", async (state, decide) => {
    const made = await world();
    const { upTo, worker, replica, settle, script, view } = made;
    const lanes = ["w1", "w2", "w3"].map((node) => laneOf(node, "drain", "swap"));
    script.review = (plan) => ({
      plan: { ...plan, stages: plan.stages.with(1, { ...plan.stages[1], limit: 2, lanes }) },
    });
    const neighbour = script.hold("w2/swap");
    const { pass } = await upTo("swap");
    await neighbour.reached;
    script.failing.add("swap");
    pass();
    await expect.poll(async () => (await view()).current.phases[1].lanes[0].state, { timeout: 30_000 }).toBe("failed");
    await worker.stop();
    script.calls.length = 0;
    script.failing.clear();

    const other = replica().worker;
    const failed = await settle(other);
    expect(failed.current.phases[1].lanes.map((lane) => lane.state)).toEqual(["failed", "done", "pending"]);
    expect([failed.failure.stepId, script.calls]).toEqual(["swap", ["fence", "w2/swap"]]);
    await decide(made);
    expect((await settle(other)).state).toBe(state);
  });

  it("fails a run whose reviewed plan cannot be stored, where letting go would review it for ever", async () => {
    const { script, upgrade } = await world();
    script.review = (plan) => ({ plan: { ...plan, format: 2 } });
    expect((await upgrade()).failure.message).toContain("cannot read");
  });

  it("works on several runs at once, and needs no tick once started", async () => {
    const { script, worker, request, runs } = await world();
    const gate = script.hold("drain");
    worker.start();
    await request(operator);
    await gate.reached;
    await request(operator, "test");
    const states = async () => (await runs.status()).map(({ run }) => run.state);
    await expect.poll(states, { timeout: 30_000 }).toEqual(["running", "succeeded"]);
  });

  it("pauses a run whose cluster has left the configuration, and lets break-glass end it", async () => {
    const { upgrade, replica, settle, click } = await world({ windows });
    await upgrade();
    const { runs, worker } = replica(configText({}, "renamed"));
    expect((await settle(worker)).decision.question).toContain("no longer in upkeel.yaml");
    await expect(runs.act("resume", await click())).rejects.toMatchObject({ code: "unknown-cluster" });
    expect((await runs.latest("prod")).state).toBe("paused");
    await runs.act("cancel", await click(operator));
    expect((await settle(worker)).state).toBe("cancelled");
  });
});
