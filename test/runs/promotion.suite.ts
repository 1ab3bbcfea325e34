import { describe, expect, it } from "vitest";
import { approver, operator, requester, SUNDAY, second, windows, world } from "./world.ts";

const after = { cluster: "test", soak: "24h" };

async function promoting(settings = {}) {
  const made = await world({ after, ...settings });
  const why = async () =>
    (await made.runs.preview({ cluster: "prod", version: "1.30" }, requester)).findings[0]?.summary;
  const upgradeTest = () => made.request(operator, "test").then(() => made.settle());
  return { ...made, why, upgradeTest };
}

describe("promotion", () => {
  it("blocks a version until it has soaked, for break-glass too", async () => {
    const { why, upgradeTest, clock, runs } = await promoting();
    expect(await why()).toContain("has not seen v1.30.3 there");
    await upgradeTest();
    clock.set("2027-01-09T11:59Z");
    const acceptance = { ids: ["promotion"], reason: "In a hurry" };
    const { blocked } = await runs.request({ cluster: "prod", version: "1.30", acceptance }, operator);
    expect(blocked.findings).toMatchObject([{ id: "promotion", fix: "It has soaked at 2027-01-09 12:00 UTC." }]);
    clock.set("2027-01-09T12:00Z");
    expect(await why()).toBeUndefined();
  });

  it("does not count the time after the next upgrade began there", async () => {
    const { why, upgradeTest, clock, script } = await promoting();
    await upgradeTest();
    clock.set("2027-01-08T20:00Z");
    script.clusters.test = { plan: { to: "v1.30.4" } };
    await upgradeTest();
    clock.set("2027-01-12T00:00Z");
    expect(await why()).toContain("did not stay there that long");
  });

  it("stops an approved run at its start if the version was rolled back there", async () => {
    const { upgradeTest, clock, request, press, settle, follow, rollBack, script } = await promoting({ windows });
    const staged = await upgradeTest();
    clock.set("2027-01-09T12:00Z");
    const { id } = await request();
    await press("approve");
    await settle();
    follow(staged.id);
    await rollBack({ route: "revert" });
    await press("approve", second);
    await settle();
    follow(id);
    script.calls.length = 0;
    clock.set(SUNDAY);
    expect((await settle()).failure.message).toContain("run 1, which took v1.30.3 there, was rolled back");
    expect(script.calls).toEqual([]);
  });

  it("asks before a half-done run goes on with a version that was rolled back there, and records the yes", async () => {
    const made = await promoting();
    const { upgradeTest, clock, upTo, press, settle, follow, rollBack, script, worker, runs } = made;
    const staged = await upgradeTest();
    clock.set("2027-01-09T12:00Z");
    const { pass } = await upTo("swap");
    const { id } = await press("pause");
    await worker.tick();
    pass();
    await settle();
    follow(staged.id);
    await rollBack({ route: "revert" });
    await press("approve", second);
    await settle();
    follow(id);
    script.calls.length = 0;
    await press("resume");
    expect(await settle()).toMatchObject({
      state: "paused",
      decision: { question: expect.stringContaining("was rolled back") },
    });
    expect(script.calls).toEqual([]);
    await press("resume");
    expect((await settle()).state).toBe("succeeded");
    expect((await runs.audit({ cluster: "prod" })).filter(({ overrode }) => overrode)).toMatchObject([
      { action: "resumed", userId: approver.id, overrode: "soak", detail: expect.stringContaining("was rolled back") },
    ]);
  });

  it("does not count what a failed run left on every node, until the version is seen to arrive anew", async () => {
    const { why, upgradeTest, clock, script, worker, press, settle } = await promoting();
    const see = async (version, time) => {
      script.clusters.test = { version };
      clock.set(time);
      await worker.survey();
    };
    await worker.survey();
    script.failing.add("verify");
    await upgradeTest();
    await press("abandon");
    await settle();
    await see("v1.30.3", "2027-01-08T13:00Z");
    await see("v1.30.3", "2027-01-09T14:00Z");
    expect(await why()).toContain("run 1, which took v1.30.3 there, was abandoned");
    await see("v1.29.4", "2027-01-09T15:00Z");
    await see("v1.30.3", "2027-01-09T16:00Z");
    await see("v1.30.3", "2027-01-10T16:00Z");
    expect(await why()).toBeUndefined();
  });

  it("counts a version that came by other means from when it was first seen, while it is seen", async () => {
    const { why, clock, script, worker } = await promoting();
    script.clusters.test = { version: "v1.30.3" };
    await worker.survey();
    expect(await why()).toContain("has been there since 2027-01-08 12:00 UTC");
    clock.set("2027-01-09T12:00Z");
    expect(await why()).toContain("last saw test at 2027-01-08 12:00 UTC");
    await worker.survey();
    expect(await why()).toBeUndefined();
  });
});
