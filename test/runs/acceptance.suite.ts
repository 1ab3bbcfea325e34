import { describe, expect, it } from "vitest";
import { judgement, withFindings } from "./scripted-cluster.ts";
import { approver, operator, requester, second, world } from "./world.ts";

const [addon, webhook] = [judgement("addon"), judgement("webhook")];
const disk = { id: "disk", severity: "blocker", summary: "The disk is full.", fix: "Free some." };

async function withBlockers(findings, prod = {}) {
  const made = await world(prod);
  made.script.findings = findings;
  const accept = async (ids, reason, actor = approver) =>
    made.runs.act("approve", await made.click(actor), { ids, reason });
  return { ...made, accept };
}

const approvals = ({ events }) => events.filter(({ kind }) => kind === "approved").map(({ by, text }) => [by.id, text]);

describe("accepting blockers", () => {
  it("takes a reason from each approver, for every blocker, and records who accepted what and why", async () => {
    const { request, press, accept, settle, view } = await withBlockers([addon, webhook], { approvals: 2 });
    const both = ["addon", "webhook"];
    expect((await request()).approval.accepts).toEqual([addon, webhook]);
    await expect(press("approve")).rejects.toMatchObject({ code: "not-accepted" });
    await expect(accept(["addon"], "Tested.")).rejects.toThrow("would accept webhook");
    await expect(accept(both, " \n")).rejects.toMatchObject({ code: "no-reason" });
    await expect(accept(both, "x".repeat(1001))).rejects.toMatchObject({ code: "too-long" });
    await expect(accept(both, "Tested.", requester)).rejects.toMatchObject({ code: "forbidden" });
    expect(approvals(await view())).toEqual([]);

    await accept(both, "Tested\nin staging.");
    await expect(press("approve", second)).rejects.toMatchObject({ code: "not-accepted" });
    await accept(both, "Agreed.", second);
    const done = await settle();
    expect(done.state).toBe("succeeded");
    expect(approvals(done)).toEqual([
      [approver.id, `Accepted addon, webhook, because: Tested in staging.\n${addon.summary}\n${webhook.summary}`],
      [second.id, expect.stringContaining("because: Agreed.")],
    ]);
  });

  it("makes no run while one blocker cannot be accepted, whatever is named", async () => {
    const { runs } = await withBlockers([addon, disk]);
    const acceptance = { ids: ["addon", "disk"], reason: "Hurry." };
    expect(await runs.request({ cluster: "prod", version: "1.30", acceptance }, operator)).toHaveProperty("blocked");
  });

  it("stores no break-glass run that does not name its blockers", async () => {
    const { runs, request } = await withBlockers([addon]);
    await expect(request(operator)).rejects.toMatchObject({ code: "not-accepted" });
    expect(await runs.history("prod")).toEqual([]);
  });

  it("asks only about the new blocker when a review brings one, also after a refusal", async () => {
    const { request, accept, script, settle, press, view, worker } = await withBlockers([addon]);
    const gate = script.hold("drain");
    await request();
    await accept(["addon"], "Tested.");
    worker.start();
    await gate.reached;
    await press("pause");
    gate.pass();
    await settle();
    script.review = (plan) => withFindings(plan, [addon, webhook]);
    for (const answer of [() => press("reject"), () => accept(["webhook"], "It is unused.")]) {
      await press("resume");
      expect((await settle()).approval.accepts).toEqual([webhook]);
      await expect(press("approve")).rejects.toMatchObject({ code: "not-accepted" });
      await answer();
    }
    expect((await settle()).state).toBe("succeeded");
    expect(approvals(await view()).at(-1)[1]).toBe(`Accepted webhook, because: It is unused.\n${webhook.summary}`);
  });

  it("lets no approval past a review's blocker that cannot be accepted", async () => {
    const { script, upgrade, accept, settle } = await withBlockers([]);
    script.review = (plan) => ({ plan, findings: [disk], approveAgain: "There is a new blocker." });
    await upgrade();
    await accept(["disk"], "Hurry.");
    expect((await settle()).state).toBe("needs-approval");
    expect(script.calls).not.toContain("drain");
  });
});
