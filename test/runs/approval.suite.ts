import { describe, expect, it } from "vitest";
import { approver, bystander, kinds, operator, requester, second, world } from "./world.ts";

describe("requests and approvals", () => {
  it("touches nothing before approval, then stages, reviews and upgrades", async () => {
    const { request, settle, press, script } = await world();
    await request();
    expect((await settle()).actions).toEqual(["approve", "reject", "cancel"]);
    expect(script.calls).toEqual([]);
    await press("approve");
    const done = await settle();
    expect(script.calls).toEqual(["fence", "fetch", "review start", "fence", "drain", "swap", "verify"]);
    expect(kinds(done)).toEqual(["requested", "approved", "staged", "started", "succeeded"]);
    expect(done).toMatchObject({
      state: "succeeded",
      current: { done: 4, total: 4 },
      approvedBy: [{ id: approver.id }],
    });
    expect(script.epochs[1]).toBeGreaterThan(script.epochs[0]);
    expect(script.open).toBe(0);
    expect((await request()).estimateMs).toBe(4000);
  });

  it("makes no run for a blocker, bad input or a cluster that is held", async () => {
    const { runs, request, script } = await world();
    const ask = (change) => runs.request({ cluster: "prod", version: "1.30", ...change }, requester);
    await expect(ask({ cluster: "prdo" })).rejects.toMatchObject({ code: "unknown-cluster" });
    await expect(ask({ version: "latest" })).rejects.toMatchObject({ code: "bad-version" });
    await expect(ask({ reason: "x".repeat(1001) })).rejects.toMatchObject({ code: "too-long" });
    const { plan } = await runs.preview({ cluster: "prod", version: "1.30" }, requester);
    await expect(ask({ shown: { ...plan, to: "v1.30.2" } })).rejects.toThrow("changed after it was shown");
    script.findings = [{ id: "disk", severity: "blocker", summary: "The disk is full.", fix: "Free some." }];
    expect(await ask({})).toMatchObject({ blocked: { findings: script.findings } });
    expect(await runs.history("prod")).toEqual([]);

    script.findings = [];
    const both = await Promise.allSettled([request(), request()]);
    expect(both.map(({ status }) => status).sort()).toEqual(["fulfilled", "rejected"]);
    await expect(request(approver)).rejects.toThrow(/held by run \d+ .*@U0REQUESTER.*needs approval/);
  });

  it("counts distinct approvers other than the requester, on one token", async () => {
    const w = await world({ approvals: 2, approvers: [approver.id, second.id, requester.id] });
    const { id: runId, token } = await w.request();
    const approve = (actor) => w.runs.act("approve", { runId, token, actor });
    await expect(approve(requester)).rejects.toThrow("someone else must approve");
    await expect(approve(bystander)).rejects.toMatchObject({ code: "forbidden" });
    expect((await approve(approver)).approval).toMatchObject({ needed: 2, given: [{ id: approver.id }] });
    await expect(approve(approver)).rejects.toThrow("approved this already");
    expect((await approve(second)).state).toBe("staging");
  });

  it("lets a lone operator approve their own request with selfApprove", async () => {
    const { request, press } = await world({ selfApprove: true });
    await request(approver);
    expect((await press("approve")).state).toBe("staging");
  });

  it("takes one of several clicks on one card, across replicas, and tells the others why not", async () => {
    const { request, click, runs, replica, view } = await world();
    await request();
    const [one, two] = [await click(), await click(second)];
    const clicks = [runs.act("approve", one), runs.act("approve", one), replica().runs.act("reject", two)];
    const refused = (await Promise.allSettled(clicks)).flatMap(({ reason }) => reason ?? []);
    expect(refused.map(({ code }) => code)).toEqual(["stale", "stale"]);
    expect(refused[0].message).toMatch(/changed nothing.*The last decision: (Approved|Rejected) by @U0APPROVER/);
    expect((await view()).events).toHaveLength(2);
  });

  it("admits requesters by channel or list, and nobody by a group that cannot be read", async () => {
    const open = await world();
    await expect(open.request({ ...requester, channel: "C0ELSEWHERE" })).rejects.toMatchObject({ code: "forbidden" });
    await open.request({ ...approver, channel: "C0ELSEWHERE" });
    await open.database.close();

    const { request, groups, press } = await world({ requesters: ["S0REQUESTERS"] });
    await expect(request()).rejects.toMatchObject({ details: { fix: expect.stringContaining("did not list") } });
    groups.set("S0REQUESTERS", [requester.id, bystander.id]);
    await request();
    await expect(press("cancel", bystander)).rejects.toMatchObject({ code: "forbidden" });
    expect((await press("cancel", requester)).state).toBe("cancelled");
  });

  it("expires a request after 24 hours, with or without a tick", async () => {
    const { request, clock, settle, press, view } = await world();
    await request();
    clock.set("2027-01-09T11:59:59Z");
    expect((await settle()).state).toBe("needs-approval");
    clock.set("2027-01-09T12:00Z");
    expect((await settle()).state).toBe("expired");
    await request();
    clock.set("2027-01-10T12:00Z");
    await expect(press("approve")).rejects.toThrow("has expired");
    expect(kinds(await view())).toEqual(["requested", "expired"]);
  });

  it("takes break-glass as its own approval, unless it is forbidden or gives no reason", async () => {
    const { request, settle } = await world({ breakGlass: false });
    await expect(request(operator)).rejects.toThrow("breakGlass: false");
    await expect(request({ ...operator, reason: " " }, "test")).rejects.toThrow("needs a name and a reason");
    await request(operator, "test");
    expect(await settle()).toMatchObject({ state: "succeeded", approvedBy: [operator] });
  });

  it("asks again when the review says so, and releases the staged cluster if that is rejected", async () => {
    const { script, upgrade, press, settle } = await world();
    script.review = (plan) => ({ plan, approveAgain: "A new blocker." });
    expect((await upgrade()).approval).toMatchObject({ why: "A new blocker.", given: [] });
    await press("reject");
    expect((await settle()).state).toBe("rejected");
    expect(script.calls).toEqual(["fence", "fetch", "review start", "fence", "release"]);
  });

  it("carries out no plan with another hash than the approved one, until that is approved too", async () => {
    const { script, upgrade, press, settle } = await world();
    script.review = (plan) => ({ plan: { ...plan, controlPlanes: ["cp9"] } });
    expect(await upgrade()).toMatchObject({ state: "needs-approval", controlPlanes: ["cp9"] });
    expect(script.calls).not.toContain("drain");
    await press("approve");
    expect((await settle()).state).toBe("succeeded");
  });

  it("checks the hash on a takeover too, where there is no review", async () => {
    const { upTo, worker, database, replica, settle, script } = await world();
    await upTo("drain");
    await worker.stop();
    await database.query(`ALTER TABLE plans DISABLE TRIGGER append_only;
      UPDATE plans SET plan = jsonb_set(plan::jsonb, '{to}', '"v1.31.0"')`);
    expect((await settle(replica().worker)).state).toBe("needs-approval");
    expect(script.calls).not.toContain("swap");
  });

  it("only records workers that came or went", async () => {
    const { script, upgrade } = await world();
    script.review = (plan) => ({ plan: { ...plan, workers: ["w2"] } });
    const { state, events } = await upgrade();
    expect(state).toBe("succeeded");
    expect(events.find(({ kind }) => kind === "replanned").text).toBe("Workers that came: w2. Workers that went: w1.");
  });

  it("keeps a half-upgraded cluster, and its approved plan, when a new approval is refused or expires", async () => {
    const { script, upgrade, press, settle, clock } = await world();
    script.failing.add("swap");
    await upgrade();
    script.review = (plan) => ({ plan: { ...plan, controlPlanes: ["cp9"] }, approveAgain: "cp1 was replaced." });
    await press("retry");
    expect((await settle()).actions).toEqual(["approve", "reject"]);
    expect(await press("reject")).toMatchObject({ state: "failed", controlPlanes: ["cp1"] });
    await press("retry");
    await settle();
    clock.set("2027-01-09T12:00Z");
    expect(await settle()).toMatchObject({ state: "failed", failure: { stepId: "swap" } });
  });
});
