import { describe, expect, it } from "vitest";
import { approver, operator, requester, SATURDAY, second, windows, world } from "./world.ts";

const third = { ...approver, id: "U0APPROVER3" };
const GROUP = "S0APPROVERS";
const two = (...people) => ({ approvals: 2, approvers: people.map(({ id }) => id) });

describe("a cluster that leaves upkeel.yaml", () => {
  const asking = { state: "paused", decision: { question: expect.stringContaining("no longer in upkeel.yaml") } };

  it("has its run stopped at a safe point, which goes on once the cluster is back", async () => {
    const { upTo, reload, worker, settle, script, press } = await world();
    const { pass } = await upTo("swap");
    reload({}, "renamed");
    await worker.tick();
    pass();
    expect(await settle()).toMatchObject(asking);
    expect(script.calls).not.toContain("verify");
    reload({});
    await press("resume");
    expect((await settle()).state).toBe("succeeded");
  });

  it("has it stopped in spite of --now", async () => {
    const { request, reload, worker, settle, script } = await world({ windows });
    const gate = script.hold("swap");
    await request({ ...operator, now: true });
    await worker.tick();
    await worker.idle();
    await worker.tick();
    await gate.reached;
    reload({}, "renamed");
    await worker.tick();
    gate.pass();
    expect(await settle()).toMatchObject(asking);
  });

  it("does not leave a run waiting in silence", async () => {
    const { upgrade, reload, settle } = await world({ windows });
    await upgrade();
    reload({}, "renamed");
    expect(await settle()).toMatchObject(asking);
  });
});

describe("an approval by someone who may no longer approve", () => {
  it("does not make up the count, while the others' still do", async () => {
    const all = [approver, second, third, { ...approver, id: "U0APPROVER4" }];
    const { request, press, reload } = await world({ ...two(...all), approvals: 3 });
    await request();
    await press("approve");
    await press("approve", second);
    reload({ ...two(...all.slice(1)), approvals: 3 });
    const short = await press("approve", third);
    expect(short.approval.given.map(({ id }) => id)).toEqual([second.id, third.id]);
    expect(short.events.at(-1).text).toContain(`@${approver.id} may no longer approve`);
    expect((await press("approve", all[3])).state).toBe("staging");
  });

  it("does not make up the count for a window", async () => {
    const { askWindow, answer, reload } = await world(two(approver, second));
    const ticket = await askWindow(SATURDAY, 2);
    await answer("approve", ticket);
    reload(two(second, third));
    expect((await answer("approve", ticket, second)).state).toBe("needs-approval");
    expect((await answer("approve", ticket, third)).state).toBe("active");
  });

  it.each([
    ["its approver was removed", { approvers: [second.id, third.id] }, "may no longer approve"],
    ["more approvals are needed", two(approver, second, third), "prod needs 2 approvals, and the run has 1."],
  ])("sends a run back at its start when %s", async (_, settings, why) => {
    const { upgrade, reload, clock, settle, script, press } = await world({ windows });
    await upgrade();
    reload({ windows, ...settings });
    clock.set(SATURDAY);
    expect((await settle()).approval.why).toContain(why);
    expect(script.calls).not.toContain("drain");
    if ((await press("approve", second)).approval) await press("approve", third);
    expect((await settle()).state).toBe("succeeded");
  });

  it.each([
    ["left the group", (groups) => groups.set(GROUP, []), "needs-approval"],
    ["is in a group that Slack cannot list", (groups) => groups.clear(), "succeeded"],
  ])("is judged at a resume, when its approver %s", async (_, change, state) => {
    const { upTo, groups, press, worker, settle } = await world({ approvers: [GROUP, second.id] });
    groups.set(GROUP, [approver.id]);
    const { pass } = await upTo("swap");
    await press("pause");
    await worker.tick();
    pass();
    await settle();
    change(groups);
    await press("resume", second);
    expect((await settle()).state).toBe(state);
  });

  it("sends a group's run back before it is staged", async () => {
    const groups = { fleet: [["prod"]] };
    const { runs, script, answer, reload, worker } = await world({ groups });
    script.clusters.prod = { version: "v1.30.1" };
    await answer("approve", (await runs.requestGroup({ group: "fleet" }, requester)).ticket);
    reload({ groups, approvers: [second.id] });
    await worker.tick();
    await worker.idle();
    expect((await runs.latest("prod")).state).toBe("needs-approval");
    expect(script.calls).not.toContain("fetch");
  });

  it("holds up no retry, no rollback of a failure and no break-glass", async () => {
    const { upgrade, script, reload, press, settle, rollBack, request } = await world();
    script.failing.add("swap");
    await upgrade();
    reload(two(second, third));
    await press("retry", second);
    expect((await settle()).failures).toHaveLength(2);
    await rollBack({ route: "revert" }, second);
    reload(two(approver, third));
    expect((await settle()).state).toBe("rolled-back");
    script.failing.clear();
    await request(operator);
    expect((await settle()).state).toBe("succeeded");
  });
});

it("has the cards of the clusters that changed drawn again, and no others", async () => {
  const { request, askWindow, runs } = await world();
  const [run, other, ticket] = [await request(), await request(requester, "test"), await askWindow(SATURDAY, 2)];
  const revisions = async () =>
    [await runs.view(run.id), await runs.view(other.id), await runs.ticket(ticket.id)].map(({ revision }) => revision);
  const before = await revisions();
  await runs.redraw(["prod"]);
  expect((await revisions()).map((now, index) => now > before[index])).toEqual([true, false, true]);
});
