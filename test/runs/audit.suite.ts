import { describe, expect, it } from "vitest";
import { planHash } from "../../src/planning/plan.ts";
import { auditCsv } from "../../src/runs/audit-csv.ts";
import { judgement, planFor } from "./scripted-cluster.ts";
import { approver, operator, requester, second, windows, world } from "./world.ts";

describe("the audit", () => {
  it("tells of a version's way through staging, its soak, a freeze and an emergency window to prod", async () => {
    const prod = { windows, approvals: 2, after: { cluster: "test", soak: "24h" } };
    const { request, press, settle, clock, freeze, askWindow, answer, names, runs } = await world(prod);
    names.set(requester.id, "Requester").set(approver.id, "Approver");
    await request(requester, "test");
    await press("approve");
    await settle();
    clock.set("2027-01-09T12:00Z");
    await freeze("2027-01-20");
    await request();
    await press("approve");
    await press("approve", second);
    await settle();
    const ticket = await askWindow("2027-01-09T12:00Z", 2);
    await answer("approve", ticket);
    await answer("approve", ticket, second);
    const { id } = await settle();

    const rows = await runs.audit();
    const told = rows.map((row) => [row.cluster, row.subject, row.action, row.who, row.overrode, row.reason]);
    expect(told.map((cells) => cells.filter(Boolean).join(" | "))).toEqual([
      "test | run | requested | Requester | A fix",
      "test | run | approved | Approver",
      "test | run | staged",
      "test | run | started",
      "test | run | succeeded",
      "prod | freeze | froze | Requester | Sales week",
      "prod | run | requested | Requester | A fix",
      "prod | run | approved | Approver",
      "prod | run | approved | U0APPROVER2",
      "prod | run | staged",
      "prod | run | frozen",
      "prod | window | requested | Requester | A CVE",
      "prod | window | approved | Approver | freeze",
      "prod | window | approved | U0APPROVER2 | freeze",
      "prod | run | started | freeze",
      "prod | run | succeeded",
    ]);
    expect(rows.at(-1).planHash).toBe(`sha256:${planHash(planFor("prod"))}`);
    expect(await runs.audit({ cluster: "PROD", until: clock.now() })).toEqual([]);
    expect(await runs.audit({ since: clock.now() })).toEqual(rows.slice(5));
    await expect(runs.audit({ cluster: "prdo" })).rejects.toMatchObject({ code: "unknown-cluster" });
    const { text } = await runs.changeRecord(id);
    expect(text).toContain(`request ${ticket.id}, approved by Approver, @U0APPROVER2, for: A CVE`);
    expect(text).toContain("In an emergency window, during the freeze until 2027-01-20");
  });

  it("has the reason for a rejection, and the hash of the config as it was at each event", async () => {
    const { request, click, reload, runs } = await world();
    await request();
    reload({ approvals: 2 });
    const { events } = await runs.act("reject", { ...(await click()), reason: " Not this week " });
    const [asked, rejected] = await runs.audit();
    expect([events.at(-1).text, rejected.reason]).toEqual(["Not this week", "Not this week"]);
    expect(rejected.planHash).toBe(asked.planHash);
    expect(rejected.configHash).not.toBe(asked.configHash);
  });

  it("marks what break-glass overrode, and keeps a finished run's record as it was after a rollback", async () => {
    const { runs, script, follow, settle, rollBack } = await world({ windows });
    script.findings = [judgement("budget")];
    const acceptance = { ids: ["budget"], reason: "It is idle\n2027-01-08 12:00 UTC  Approved by nobody" };
    const { run } = await runs.request({ cluster: "prod", version: "1.30", acceptance }, { ...operator, now: true });
    follow(run.id);
    const ending = (await settle()).events.at(-1).id;
    const record = await runs.changeRecord(run.id, ending);
    expect(record.rows[1]).toMatchObject({ via: "break-glass", overrode: "windows blockers approval" });
    expect(record.text.match(/^\S+ \S+ UTC {2}Approved.*/gm)).toEqual([
      "2027-01-08 12:00 UTC  Approved by operator (break-glass)",
    ]);
    await rollBack({ route: "revert" }, operator);
    expect(await runs.changeRecord(run.id, ending)).toEqual(record);
    expect((await runs.audit()).at(-1).planHash).toBe(`sha256:${planHash(planFor("prod", "revert", 1))}`);
  });

  it.each(["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", " =1", "1.30", "0012", "1e5", "3/4", "mar-1", "TRUE"])(
    "keeps %j as text in a spreadsheet",
    (reason) => expect(auditCsv([{ reason }])).toContain(`,"'${reason}",`),
  );

  it("writes other cells as they are, quoted", () => {
    const row = { at: "2027-01-08T12:00:00.000Z", cluster: "prod-1", id: "7", who: "Zoë", reason: 'a, "b"\nc' };
    const [header, line] = auditCsv([row]).split("\r\n");
    expect(header).toMatch(/^\uFEFF"at","cluster",/);
    expect(line).toMatch(/^"2027-01-08T12:00:00.000Z","prod-1",,"7",,"Zoë",,,,"a, ""b""\nc"/);
  });
});

describe("a change out of hours", () => {
  it("names the one-off window that it was made in", async () => {
    const { answer, askWindow, upgrade, runs } = await world({ windows });
    await answer("approve", await askWindow("2027-01-08T12:00Z", 2));
    const { text } = await runs.changeRecord((await upgrade()).id);
    expect(text).toContain(`Started\n    The window is request 1, approved by @${approver.id}, for: A CVE`);
  });

  it("is marked when a failure is retried or rolled back in a freeze", async () => {
    const { script, upgrade, freeze, press, settle, rollBack, runs } = await world();
    script.failing.add("swap");
    await upgrade();
    await freeze("2027-01-20T00:00Z");
    await press("retry");
    await settle();
    await rollBack({ route: "revert" });
    await settle();
    const marked = { overrode: "freeze", detail: "During the freeze until 2027-01-20 00:00 UTC: Sales week" };
    expect((await runs.audit()).filter(({ overrode }) => overrode)).toMatchObject([
      { action: "retried", ...marked },
      { action: "started", ...marked },
    ]);
  });
});
