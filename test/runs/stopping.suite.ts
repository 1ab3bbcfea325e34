import { describe, expect, it } from "vitest";
import { kinds, operator, requester, SATURDAY, SATURDAY_END, SUNDAY, windows, world } from "./world.ts";

describe("windows and stopping", () => {
  it("stages at once and upgrades in the window", async () => {
    const { upgrade, script, clock, settle } = await world({ windows });
    expect(await upgrade()).toMatchObject({ state: "waiting", window: { opensAt: Date.parse(SATURDAY) } });
    expect(script.calls).toEqual(["fence", "fetch"]);
    clock.set(SATURDAY);
    expect((await settle()).state).toBe("succeeded");
  });

  it("ignores the windows for break-glass only when told to", async () => {
    const { request, settle, press } = await world({ windows });
    await request(operator);
    expect((await settle()).state).toBe("waiting");
    await press("pause", operator);
    await press("resume", { ...operator, now: true });
    const { state, events } = await settle();
    expect(state).toBe("succeeded");
    expect(events.find(({ kind }) => kind === "resumed").by.now).toBe(true);
  });

  it("stops at a safe point when the window closes, and goes on in the next by itself", async () => {
    const { clock, upTo, settle, script, worker, view } = await world({ windows });
    clock.set(SATURDAY);
    const { pass } = await upTo("drain");
    clock.set(SATURDAY_END);
    await worker.tick();
    expect((await view()).stopping).toBe("window");
    pass();
    expect((await settle()).state).toBe("waiting");
    expect(script.calls.at(-1)).toBe("swap");
    clock.set(SUNDAY);
    expect((await settle()).state).toBe("succeeded");
    expect(script.calls.slice(-3)).toEqual(["review resume", "fence", "verify"]);
  });

  it("starts nothing when the window closes during the review", async () => {
    const { clock, script, upgrade } = await world({ windows });
    clock.set(SATURDAY);
    script.review = (plan) => {
      clock.set(SATURDAY_END);
      return { plan };
    };
    expect((await upgrade()).state).toBe("waiting");
    expect(script.calls).toEqual(["fence", "fetch", "review start"]);
  });

  it("pauses from another replica, stays paused through a window, and resumes only in one", async () => {
    const { clock, upTo, settle, press, click, replica, view } = await world({ windows });
    clock.set(SATURDAY);
    const { pass } = await upTo("drain");
    expect((await view()).current.phases[1].lanes[0].current).toMatchObject({ title: "drain", note: "waiting for w1" });
    await replica().runs.act("pause", await click(requester));
    pass();
    clock.set(SUNDAY);
    expect(await settle()).toMatchObject({ state: "paused", current: { done: 3 } });
    await expect(press("resume", requester)).rejects.toMatchObject({ code: "forbidden" });
    clock.set("2027-01-10T07:00Z");
    await press("resume");
    expect((await settle()).state).toBe("waiting");
  });

  it("keeps the token through progress, so that Pause on a lagging card counts", async () => {
    const { request, press, settle, runs } = await world({ windows });
    await request();
    const { id: runId, token } = await press("approve");
    await settle();
    expect((await runs.act("pause", { runId, token, actor: requester })).state).toBe("paused");
  });

  it("retries at once outside the window, but only to the next safe point", async () => {
    const { clock, script, upgrade, press, settle } = await world({ windows });
    clock.set(SATURDAY);
    script.failing.add("swap");
    await upgrade();
    clock.set(SATURDAY_END);
    script.failing.clear();
    await press("retry");
    expect((await settle()).state).toBe("waiting");
    expect(script.calls.slice(-3)).toEqual(["review retry", "fence", "swap"]);
  });

  it("keeps each failure readable, and refuses the Retry of an earlier one", async () => {
    const { script, upgrade, click, runs, settle, press } = await world();
    script.failing.add("swap");
    await upgrade();
    const first = await click();
    script.message = "It broke again.";
    await runs.act("retry", first);
    expect((await settle()).failure.message).toBe("It broke again.");
    await expect(runs.act("retry", first)).rejects.toMatchObject({ code: "stale" });
    script.failing.clear();
    await press("retry");
    const { id, failure, failures } = await settle();
    expect([failure, failures.length]).toEqual([undefined, 2]);
    expect(await runs.failureLog(id, failures[0].eventId)).toBe("All of it. It broke.");
    expect(script.calls.filter((call) => call === "drain")).toHaveLength(1);
  });

  it("shows a review that throws, and neither spins nor starts", async () => {
    const { script, upgrade, press, settle } = await world();
    script.review = () => {
      throw new Error("cp1 does not answer.");
    };
    expect(await upgrade()).toMatchObject({ state: "failed", failure: { message: "cp1 does not answer." } });
    expect(script.calls).toEqual(["fence", "fetch", "review start"]);
    script.review = (plan) => ({ plan });
    await press("retry");
    expect((await settle()).state).toBe("succeeded");
    expect(script.calls[3]).toBe("review start");
  });

  it("releases a cluster that is cancelled while staging, and leaves alone one that was never touched", async () => {
    const { script, request, press, settle, worker } = await world();
    await request();
    await press("approve");
    await press("cancel", requester);
    expect((await settle()).state).toBe("cancelled");
    expect(script.calls).toEqual([]);

    const gate = script.hold("fetch");
    await request();
    await press("approve");
    await worker.tick();
    await gate.reached;
    await press("cancel", requester);
    gate.pass();
    expect((await settle()).state).toBe("cancelled");
    expect(script.calls).toEqual(["fence", "fetch", "fence", "release"]);
  });

  it("abandons by releasing the cluster and listing what is left", async () => {
    const { script, upgrade, press, settle } = await world();
    script.failing.add("swap");
    await upgrade();
    await expect(press("cancel")).rejects.toMatchObject({ code: "stale" });
    await press("abandon");
    const ended = await settle();
    expect(kinds(ended).slice(-2)).toEqual(["abandon-asked", "abandoned"]);
    expect(ended.current.phases[0].lanes[0].notes).toEqual([{ title: "release", note: "w1 stays cordoned." }]);
  });

  it("can abandon a run whose release fails, and says what that leaves", async () => {
    const { script, upgrade, press, settle } = await world();
    script.failing.add("swap").add("release");
    await upgrade();
    await press("abandon");
    expect(await settle()).toMatchObject({ state: "failed", actions: ["retry", "abandon"] });
    const { state, events } = await press("abandon");
    expect([state, events.at(-1).text]).toEqual(["abandoned", expect.stringContaining("was not released")]);
  });
});
