import { describe, expect, it } from "vitest";
import { operator, requester, SUNDAY, second, windows, world } from "./world.ts";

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
