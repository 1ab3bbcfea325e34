import { describe, expect, it } from "vitest";
import { approver, bystander, operator, requester, SATURDAY, SUNDAY, second, windows, world } from "./world.ts";

describe("the fleet's status", () => {
  it("shows what the worker last saw, and keeps it when the cluster stops answering", async () => {
    const { runs, worker, script, clock } = await world({ windows });
    script.clusters.prod = { version: "v1.35.2", newestPatch: "v1.35.9" };
    expect((await runs.status("prod"))[0].seen).toBeUndefined();
    await worker.survey();
    const seen = { at: clock.now(), version: "v1.35.2", newerPatch: "v1.35.9", nodes: 2, notReady: 1 };
    script.clusters.prod = { error: new Error("No route to host.") };
    clock.set("2027-01-08T12:31Z");
    await worker.survey();
    expect(await runs.status()).toMatchObject([
      {
        seen: { ...seen, endOfLife: { date: "2027-02-28", passed: false } },
        unreachable: "No route to host.",
        window: { opensAt: Date.parse(SATURDAY) },
      },
      { seen: { at: clock.now(), endOfLife: { passed: true } } },
    ]);
    expect(script.open).toBe(0);
  });

  it("looks at a few clusters at a time, at none twice, and first at one that was just upgraded", async () => {
    const others = Object.fromEntries(Array.from({ length: 298 }, (_, index) => [`c${index}`, {}]));
    const { runs, worker, replica, upgrade, clock, script } = await world({ others });
    const seen = async () => (await runs.status()).filter((each) => each.seen).length;
    await worker.survey();
    expect(await seen()).toBe(5);
    await replica().worker.survey();
    expect(await seen()).toBe(10);
    clock.set("2027-01-08T12:05Z");
    await upgrade();
    script.clusters.prod = { version: "v1.30.3" };
    await worker.survey();
    expect([await seen(), (await runs.status("prod"))[0].seen.version]).toEqual([14, "v1.30.3"]);
  });

  it("lists for each reader only what they can settle, and counts it for metrics", async () => {
    const { runs, request, press, askWindow, freeze, groups } = await world({
      approvers: ["S0APPROVERS"],
      approvals: 2,
    });
    groups.set("S0APPROVERS", [approver.id, second.id]);
    await request();
    await press("approve");
    await askWindow(SUNDAY, 1, second);
    await freeze(SUNDAY, "test");
    const waiting = async ({ id }) => (await runs.waitingOn(id)).map(({ kind, subject }) => `${kind} ${subject}`);
    expect(await Promise.all([approver, second, bystander].map(waiting))).toEqual([["window prod"], ["run prod"], []]);
    const counts = { runs: { "needs-approval": 1, failed: 0 }, ticketsWaiting: 1, frozenClusters: 1, slackBacklog: 3 };
    expect(await runs.counts()).toMatchObject(counts);
  });
});

it("refuses one Slack user's 31st request in a minute, and nobody else's", async () => {
  const { runs, clock } = await world();
  const ask = (actor) => runs.preview({ cluster: "nowhere", version: "1.30" }, actor).catch(({ code }) => code);
  const codes = await Promise.all(Array.from({ length: 31 }, () => ask(requester)));
  expect(codes.slice(29)).toEqual(["unknown-cluster", "too-many-requests"]);
  expect([await ask(approver), await ask(operator)]).toEqual(["unknown-cluster", "unknown-cluster"]);
  clock.set("2027-01-08T12:01Z");
  expect(await ask(requester)).toBe("unknown-cluster");
});
