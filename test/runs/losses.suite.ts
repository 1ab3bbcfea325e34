import { describe, expect, it } from "vitest";
import { kinds, operator, restore, SATURDAY, SUNDAY, second, windows, world } from "./world.ts";

const volumes = (count: number) => `volumes: ${count} created since (pv-${count})`;

async function afterUpgrade(failing?: string) {
  const made = await world({ windows });
  made.clock.set(SATURDAY);
  made.script.loses = [volumes(1)];
  if (failing) made.script.failing.add(failing);
  await made.upgrade();
  return made;
}

describe("what a restore loses", () => {
  it.each([
    ["the same, a day later", SUNDAY, [volumes(1)], "needs-approval"],
    ["more of the same, while the form was read", "2027-01-09T02:04Z", [volumes(2)], "needs-approval"],
    ["more of the same, on a form left open", "2027-01-09T02:06Z", [volumes(2)], "losses-changed"],
    ["something else, at once", SATURDAY, [volumes(1), "secrets: 1 changed since (db)"], "losses-changed"],
  ])("is compared with what was shown: %s", async (_, time, loses, outcome) => {
    const { runs, click, clock, script } = await afterUpgrade();
    const [, { receipt }] = await runs.routes(await click(), restore.confirmedOff);
    clock.set(time);
    script.loses = loses;
    const { state, code } = await runs.rollBack(await click(), { ...restore, receipt }).catch((error) => error);
    expect(state ?? code).toBe(outcome);
  });

  it.each([
    ["for its window", undefined, "succeeded"],
    ["for its approval, after a failure", "swap", "failed"],
  ])("is approved again if it grew while the restore waited %s", async (_, failing, before) => {
    const { rollBack, press, clock, script, settle } = await afterUpgrade(failing);
    async function waitAndGrow(from: string, until: string) {
      clock.set(from);
      await rollBack(restore);
      await press("approve", second);
      clock.set(until);
      script.loses = [volumes(Date.parse(until))];
      const { approval } = await settle();
      expect(approval).toMatchObject({ purpose: "restore", loses: script.loses, given: [] });
      expect(approval.why).toMatch(/has changed since it was approved.*Confirmed off: w2/);
      expect(script.calls).not.toContain("check");
    }
    await waitAndGrow("2027-01-09T07:00Z", SUNDAY);
    expect(await press("reject", second)).toMatchObject({ state: before, plans: [{ purpose: "upgrade" }] });
    await waitAndGrow(SUNDAY, "2027-01-10T03:00Z");
    await expect(press("approve")).rejects.toThrow("someone else must approve");
    await press("approve", second);
    expect((await settle()).state).toBe("rolled-back");
  });

  it("is asked about when a restore that had only begun its checks is taken over a day later", async () => {
    const { rollBack, worker, replica, clock, script, settle } = await afterUpgrade("swap");
    const gate = script.hold("check");
    await rollBack(restore, operator);
    await worker.tick();
    await gate.reached;
    await worker.stop();
    script.loses = [volumes(9)];
    clock.set(SUNDAY);
    expect((await settle(replica().worker)).approval).toMatchObject({ loses: script.loses });
  });

  it.each([
    ["check", "needs-approval"],
    ["restore", "rolled-back"],
  ])("is asked about on a late retry only if nothing is stopped yet: %s failed", async (step, state) => {
    const { rollBack, press, clock, script, settle } = await afterUpgrade("swap");
    script.failing.add(step);
    await rollBack(restore, operator);
    await settle();
    script.failing.clear();
    script.loses = [volumes(9)];
    clock.set(SUNDAY);
    await press("retry");
    const retried = await settle();
    expect(retried.state).toBe(state);
    if (retried.approval) await press("approve");
    expect(kinds(await settle()).at(-1)).toBe("rolled-back");
  });
});
