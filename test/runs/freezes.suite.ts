import { describe, expect, it } from "vitest";
import { approver, bystander, kinds, operator, requester, SATURDAY, second, windows, world } from "./world.ts";

const NOW = "2027-01-08T12:00Z";
const MONDAY = "2027-01-11T00:00Z";
const yearEnd = [{ from: "2027-01-08", to: "2027-01-10", zone: "UTC", reason: "Year end" }];
const refused = (promise, code: string) => expect(promise).rejects.toMatchObject({ code });

describe("a freeze", () => {
  it("set on one replica stops another's run at its next safe point, until an approver lifts it", async () => {
    const { upTo, replica, settle, script, runs } = await world();
    const { pass } = await upTo("drain");
    const asked = { cluster: "Prod", until: Date.parse(MONDAY), reason: "Sales week" };
    await replica().runs.freeze(asked, requester);
    pass();
    const held = await settle();
    expect(script.calls.slice(-2)).toEqual(["drain", "swap"]);
    expect(held).toMatchObject({ state: "waiting", window: { freeze: { reason: "Sales week" } } });
    expect([kinds(held).at(-1), held.timing.startsAt]).toEqual(["frozen", asked.until]);

    await refused(runs.unfreeze({ cluster: "prod" }, requester), "forbidden");
    expect(await runs.unfreeze({ cluster: "prod" }, approver)).toMatchObject([{ state: "cancelled" }]);
    expect((await settle()).state).toBe("succeeded");
    await refused(runs.unfreeze({ cluster: "prod" }, approver), "not-frozen");
  });

  it("holds up neither a retry to a safe point nor the rollback of a failure", async () => {
    const { upgrade, freeze, script, press, settle, rollBack } = await world();
    script.failing.add("swap");
    await upgrade();
    await freeze(MONDAY);
    await press("retry");
    expect((await settle()).failures).toHaveLength(2);
    await rollBack({ route: "revert" });
    expect((await settle()).state).toBe("rolled-back");
  });

  it("beats --now, which is then spent, and the audit says so", async () => {
    const { request, freeze, settle, clock, runs } = await world({ windows });
    await freeze("2027-01-08T15:00Z");
    await request({ ...operator, now: true });
    expect((await settle()).state).toBe("waiting");
    expect((await runs.audit()).at(-1)).toMatchObject({ action: "frozen", detail: expect.stringContaining("--now") });
    clock.set("2027-01-08T15:00Z");
    expect((await settle()).state).toBe("waiting");
    expect((await runs.ticket(1)).state).toBe("over");
  });

  it("added to the config is heeded with no restart, and cannot be lifted by a command", async () => {
    const { request, press, settle, reload, clock, runs } = await world({ windows });
    await request();
    await press("approve");
    await settle();
    reload({ windows, freezes: yearEnd });
    clock.set(SATURDAY);
    expect(await settle()).toMatchObject({ state: "waiting", timing: { startsAt: Date.parse("2027-01-16T02:00Z") } });
    await expect(runs.unfreeze({ cluster: "prod" }, approver)).rejects.toThrow("Only upkeel.yaml freezes prod");
    reload({ windows });
    expect((await settle()).state).toBe("succeeded");
  });
});

describe("a one-off window", () => {
  it("needs the cluster's approvals, none of them the asker's own", async () => {
    const { askWindow, answer, request, press, settle, runs } = await world({ windows, approvals: 2 });
    await refused(answer("approve", await askWindow(NOW, 1, approver)), "forbidden");
    await request();
    await press("approve");
    await press("approve", second);
    const ticket = await askWindow(NOW, 2);
    await refused(answer("approve", ticket, bystander), "forbidden");
    expect((await answer("approve", ticket)).approval).toMatchObject({ needed: 2, given: [{ id: approver.id }] });
    await refused(answer("approve", ticket), "stale");
    expect((await settle()).state).toBe("waiting");
    await answer("approve", ticket, second);
    await refused(runs.actOnTicket("cancel", { ticketId: ticket.id, token: ticket.token, actor: approver }), "stale");
    expect((await settle()).state).toBe("succeeded");
  });

  it("beats only the freezes that its card showed", async () => {
    const { askWindow, answer, freeze, request, press, settle, runs } = await world({ freezes: yearEnd });
    await request();
    await press("approve");
    const ticket = await askWindow(NOW, 2);
    await freeze(MONDAY);
    expect((await answer("approve", ticket)).beats).toMatchObject([{ reason: "Year end" }]);
    expect(await settle()).toMatchObject({ state: "waiting", window: { freeze: { reason: "Sales week" } } });
    expect(await runs.windows("prod")).toMatchObject({ freezes: [{}, {}], oneOffs: [{ emergency: true }] });
    expect(await askWindow(NOW, 2, operator)).toMatchObject({ state: "active", beats: [{}, {}] });
    expect((await settle()).state).toBe("succeeded");
  });

  it("expires with its own end, closes when it is withdrawn, and keeps to its limits", async () => {
    const { askWindow, answer, freeze, clock, runs } = await world({ windows });
    const [late, approved] = [await askWindow(NOW, 1), await answer("approve", await askWindow(NOW, 3))];
    clock.set("2027-01-08T13:00Z");
    await expect(answer("approve", late)).rejects.toThrow("has expired");
    expect((await runs.windows("prod")).window.open).toBe(true);
    await answer("cancel", approved, requester);
    expect((await runs.windows("prod")).window.open).toBe(false);
    await expect(askWindow(NOW, 5)).rejects.toThrow("has passed");
    await expect(askWindow(MONDAY, 169)).rejects.toThrow("7 days");
    await expect(freeze("2028-06-01")).rejects.toThrow("366 days");
    await refused(runs.freeze({ cluster: "prod", until: Date.parse(MONDAY), reason: " " }, requester), "no-reason");
  });
});
