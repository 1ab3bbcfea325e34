import { describe, expect, it } from "vitest";
import { estimate, windowNeeded } from "../../src/runs/estimate.ts";
import { HOUR, MINUTE } from "../../src/runtime/clock.ts";
import { laneOf, planFor } from "./scripted-cluster.ts";
import { kinds, requester, SATURDAY, SUNDAY, windows, world } from "./world.ts";

const count = (view, kind: string) => kinds(view).filter((each) => each === kind).length;

async function approved(settings) {
  const made = await world(settings);
  await made.request();
  await made.press("approve");
  await made.settle();
  return made;
}

describe("an estimate", () => {
  const past = new Map([
    ["drain", 10],
    ["swap", 1],
  ]);
  const lanes = ["w1", "w2", "w3"].map((node) => laneOf(node, "drain", "swap"));

  it.each([
    [1, 33],
    [2, 22],
    [3, 11],
  ])("of three lanes with a limit of %i is %i", (limit, ms) => {
    expect(estimate([{ lanes, limit }], new Map(), past)).toBe(ms);
  });

  it("counts a soak as it is set and not as it once took, and wants no window for it", () => {
    const steps = [{ id: "soak", kind: "swap", params: { soakMs: HOUR } }];
    expect(estimate([{ lanes: [{ steps }], limit: 1 }], new Map(), past)).toBe(HOUR);
    expect(windowNeeded(steps, past)).toBe(0);
  });

  it("says when the run starts and whether it fits, from usual times on a first run", async () => {
    const { runs, clock } = await world({ windows });
    const preview = () => runs.preview({ cluster: "prod", version: "1.30" }, requester);
    const timing = { startsAt: Date.parse(SATURDAY), fits: true, fromHistory: false };
    expect(await preview()).toMatchObject({ estimateMs: 4 * MINUTE, timing });
    clock.set("2027-01-09T05:58Z");
    expect((await preview()).timing).toMatchObject({ startsAt: "now", fits: false });
  });
});

describe("a stretch", () => {
  it("that will not fit is not begun, and a new process takes it up in the next window", async () => {
    const { clock, settle, script, worker, replica } = await approved({ windows });
    clock.set("2027-01-09T05:58Z");
    const waiting = await settle();
    expect(waiting).toMatchObject({ state: "waiting", timing: { startsAt: Date.parse(SUNDAY) } });
    expect(waiting.events.at(-1)).toMatchObject({ kind: "no-time", text: expect.stringContaining("w1: drain") });
    await worker.stop();
    const next = replica().worker;
    expect(await settle(next)).toEqual(waiting);
    expect(script.calls).not.toContain("drain");
    clock.set(SUNDAY);
    expect((await settle(next)).state).toBe("succeeded");
  });

  it("that no window can hold asks an approver, and then begins only early in one", async () => {
    const { clock, settle, press } = await approved({ windows: [{ ...windows[0], to: "02:02" }] });
    clock.set(SATURDAY);
    const asked = await settle();
    expect(asked).toMatchObject({ state: "paused", decision: { question: expect.stringContaining("has 2 min") } });
    clock.set("2027-01-09T02:01:30Z");
    await press("resume");
    expect((await settle()).state).toBe("waiting");
    clock.set(SUNDAY);
    expect((await settle()).state).toBe("succeeded");
  });

  it("that the review crowds out of every window asks as well", async () => {
    const { clock, settle, script } = await approved({ windows: [{ ...windows[0], to: "02:03" }] });
    script.review = (plan) => {
      clock.set(new Date(clock.now() + MINUTE).toISOString());
      return { plan };
    };
    clock.set(SATURDAY);
    expect((await settle()).state).toBe("waiting");
    clock.set(SUNDAY);
    expect(kinds(await settle()).at(-1)).toBe("decision-needed");
  });
});

describe("people are called on", () => {
  it("once for a waiting request and once before a start, however many replicas look", async () => {
    const { request, press, settle, clock, worker, replica, view, askWindow, runs } = await world({ windows });
    const workers = [worker, replica().worker, replica().worker];
    const at = async (time: string) => {
      clock.set(time);
      await Promise.all(workers.map((each) => each.tick()));
      return view();
    };
    await request();
    const { id } = await askWindow(SUNDAY, 1);
    expect(count(await at("2027-01-08T13:59Z"), "nudge")).toBe(0);
    expect(count(await at("2027-01-08T14:00Z"), "nudge")).toBe(1);
    expect(count(await at("2027-01-08T18:00Z"), "nudge")).toBe(1);
    expect(count(await runs.ticket(id), "nudge")).toBe(1);
    await press("approve");
    await settle();
    expect(count(await at("2027-01-09T01:29Z"), "reminder")).toBe(0);
    expect(count(await at("2027-01-09T01:30Z"), "reminder")).toBe(1);
    expect(count(await at("2027-01-09T01:59Z"), "reminder")).toBe(1);
  });

  it("for a step that asks, which only an approver's Resume lets go ahead", async () => {
    const { upgrade, press, settle, script } = await world({ notify: ["S0ONCALL001"] });
    const { stages } = planFor("prod");
    stages[2].lanes[0].steps[0].question = "Go on past the canary?";
    script.clusters.prod = { plan: { stages } };
    const decision = { question: "Go on past the canary?" };
    expect(await upgrade()).toMatchObject({ state: "paused", decision, notify: ["S0ONCALL001"] });
    await expect(press("resume", requester)).rejects.toMatchObject({ code: "forbidden" });
    expect(script.calls).not.toContain("verify");
    await press("resume");
    expect(await settle()).toMatchObject({ state: "succeeded", decision: undefined });
  });
});
