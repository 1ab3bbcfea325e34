import { describe, expect, it } from "vitest";
import {
  approver,
  operator,
  requester,
  restore,
  SATURDAY,
  SATURDAY_END,
  SUNDAY,
  second,
  windows,
  world,
} from "./world.ts";

async function afterUpgrade(failing?: string) {
  const made = await world({ windows });
  made.clock.set(SATURDAY);
  if (failing) made.script.failing.add(failing);
  await made.upgrade();
  made.clock.set(SATURDAY_END);
  return made;
}

describe("rollback", () => {
  it("reverts a failure on an approver's word alone, outside the window", async () => {
    const { runs, click, rollBack, settle } = await afterUpgrade("swap");
    expect(await runs.routes(await click())).toMatchObject([
      { route: "revert", needsApproval: false, refused: undefined },
      { route: "restore", needsApproval: true, refused: "w2 does not answer.", unreachable: ["w2"] },
    ]);
    await expect(runs.rollBack(await click(requester), { route: "revert" })).rejects.toMatchObject({
      code: "forbidden",
    });
    await rollBack({ route: "revert" });
    const { state, plans } = await settle();
    expect([state, ...plans.map(({ purpose }) => purpose)]).toEqual(["rolled-back", "upgrade", "revert"]);
  });

  it("restores only with the name typed, silent nodes confirmed off and a second person", async () => {
    const { rollBack, press, settle, script } = await afterUpgrade("swap");
    await expect(rollBack({ ...restore, typedName: "test" })).rejects.toMatchObject({ code: "name-mismatch" });
    await expect(rollBack({ ...restore, confirmedOff: [] })).rejects.toMatchObject({ code: "route-refused" });
    expect((await rollBack(restore)).approval).toMatchObject({ purpose: "restore", loses: ["1 ConfigMap"] });
    await expect(press("approve")).rejects.toThrow("someone else must approve");
    await settle();
    expect(script.calls).not.toContain("restore");
    await press("approve", second);
    expect((await settle()).state).toBe("rolled-back");
  });

  it("leaves a success as it was when its rollback is rejected or called off", async () => {
    const { view, rollBack, press, request } = await afterUpgrade();
    const { finishedAt } = await view();
    const asBefore = { state: "succeeded", finishedAt, plans: [{ purpose: "upgrade" }], actions: ["roll-back"] };
    await rollBack({ route: "revert" });
    await expect(request()).rejects.toThrow("a rollback, asked for by @U0APPROVER1");
    expect(await press("reject", second)).toMatchObject(asBefore);
    await rollBack({ route: "revert" });
    expect((await press("approve", second)).state).toBe("waiting");
    expect(await press("cancel")).toMatchObject(asBefore);
  });

  it("rolls a success back in the window, if the route is still open then", async () => {
    const { rollBack, press, clock, settle, script } = await afterUpgrade();
    await rollBack({ route: "revert" });
    await press("approve", second);
    script.refused = "The backups are gone.";
    clock.set(SUNDAY);
    expect(await settle()).toMatchObject({ failure: { message: script.refused }, actions: ["retry", "cancel"] });
    script.refused = undefined;
    await press("retry");
    expect((await settle()).state).toBe("rolled-back");
  });

  it("rolls back only the last run that changed the cluster, and none while another holds it", async () => {
    const { runs, click, request, press, upgrade, clock } = await afterUpgrade();
    const old = await click();
    await request();
    await expect(runs.routes(old)).rejects.toMatchObject({ code: "cluster-held" });
    await press("reject");
    expect((await runs.latest("PROD")).id).toBe(old.runId);
    clock.set(SUNDAY);
    await upgrade();
    await expect(runs.routes(old)).rejects.toThrow("A later run has changed prod");
    expect((await runs.view(old.runId)).actions).toEqual([]);
  });

  it("lets a failed rollback be retried, or replaced by another route", async () => {
    const { script, rollBack, settle, press } = await afterUpgrade("swap");
    script.failing.add("revert");
    await rollBack({ route: "revert" });
    expect((await settle()).actions).toEqual(["retry", "roll-back", "abandon"]);
    await press("retry");
    expect((await settle()).failures.map(({ serial }) => serial)).toEqual([0, 1, 1]);
    await rollBack(restore, operator);
    const { state, plans } = await settle();
    expect([state, ...plans.map(({ purpose }) => purpose)]).toEqual(["rolled-back", "upgrade", "revert", "restore"]);
  });

  it("does not stop a restore halfway for a closing window", async () => {
    const { script, rollBack, clock, worker } = await afterUpgrade();
    const gate = script.hold("restore");
    clock.set(SUNDAY);
    await rollBack(restore, operator);
    await worker.tick();
    const work = await gate.reached;
    clock.set("2027-01-10T06:00Z");
    await worker.tick();
    expect(work.stop.aborted).toBe(false);
  });

  it("recovers a run from the nodes once, holding nothing, and only for break-glass", async () => {
    const { runs } = await world();
    await expect(runs.recover("prod", approver)).rejects.toMatchObject({ code: "forbidden" });
    const found = await runs.recover("prod", operator);
    expect(found).toMatchObject({ state: "abandoned", actions: ["roll-back"], current: { done: 1 } });
    expect((await runs.recover("prod", operator)).id).toBe(found.id);
  });

  it("shows the upgrade's failure again when a rollback that failed is called off", async () => {
    const { script, rollBack, press, settle, clock } = await afterUpgrade("swap");
    await rollBack(restore);
    await press("approve", second);
    script.refused = "The backups are gone.";
    clock.set(SUNDAY);
    expect((await settle()).failure.message).toBe(script.refused);
    expect((await press("cancel")).failure).toMatchObject({ stepId: "swap" });
  });

  it("still owes the review of a start after a rollback is called off", async () => {
    const { script, upgrade, rollBack, press, settle } = await world();
    script.review = () => {
      throw new Error("cp1 does not answer.");
    };
    await upgrade();
    await rollBack({ route: "revert" });
    await press("pause");
    await settle();
    await press("cancel");
    await press("retry");
    await settle();
    expect(script.calls.at(-1)).toBe("review start");
  });

  it("can be approved where the approvers are no more than an upgrade needs", async () => {
    const { request, press, settle, rollBack } = await world({ approvals: 2 });
    await request();
    for (const each of [approver, second]) await press("approve", each);
    await settle();
    expect((await rollBack(restore)).approval.needed).toBe(1);
    await press("approve", second);
    expect((await settle()).state).toBe("rolled-back");
  });
});
