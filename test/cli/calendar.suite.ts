import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { createLog } from "../../src/runtime/log.ts";
import { openDatabase } from "../../src/store/database.ts";
import { approver, requester, windows, world } from "../runs/world.ts";
import { GLASS, shell } from "./shell.ts";

const SATURDAY = { opensAt: "2027-01-09T02:00:00.000Z", closesAt: "2027-01-09T06:00:00.000Z" };

it("answers for the windows from the file alone where there is no database, and makes none", async () => {
  const { upkeel, directory } = await shell({ windows }, false);
  const { out, err } = await upkeel("windows PROD --json");
  expect([JSON.parse(out), err]).toEqual([{ open: false, ...SATURDAY }, expect.stringContaining("only upkeel.yaml")]);
  for (const at of ["2027-01-09T02:00:00Z", "2027-01-09T05:59:59.999Z", "2027-01-09T04:00+01:00", "'sat 3am UTC'"]) {
    expect(JSON.parse((await upkeel(`windows prod --json --at ${at}`)).out), at).toEqual({ open: true, ...SATURDAY });
  }
  expect(JSON.parse((await upkeel("windows test --json")).out)).toEqual({ open: true, opensAt: null, closesAt: null });
  expect(await upkeel("windows prod --at soon")).toMatchObject({
    status: 1,
    err: expect.stringContaining('"soon" is not a time'),
  });
  expect(existsSync(join(directory, ".upkeel"))).toBe(false);
});

it("freezes, holds a run in spite of --now, and lets it through a window opened in sight of the freeze", async () => {
  const { upkeel, start } = await shell({ windows });
  expect((await upkeel(`freeze prod 2d sales ${GLASS}`)).err).toContain("The reason goes in --reason");
  expect((await upkeel(`freeze prod until 2027-01-09 UTC ${GLASS}`)).out).toBe(
    "prod: frozen, opens 2027-01-10 02:00 UTC\n",
  );
  expect(JSON.parse((await upkeel("windows prod --json --at 2027-01-09T03:00Z")).out)).toMatchObject({
    open: false,
    freeze: { to: "2027-01-10T00:00:00.000Z", reason: "outage" },
  });
  const held = start(`run prod 1.30 ${GLASS} --now`);
  await held.says("Held by the freeze from 2027-01-08 12:00 UTC to 2027-01-10 00:00 UTC, by operator");
  held.signals.emit("SIGTERM");
  await held.ended;

  const declined = await upkeel("window prod now 6h --reason fix", { typed: "n\n" });
  expect(declined).toMatchObject({ status: 1, out: expect.stringContaining("This overrides the freeze") });
  expect((await upkeel(`window prod now 6h ${GLASS}`)).out).toContain("prod: open until 2027-01-08 18:00 UTC");
  expect((await upkeel("windows prod")).out).toMatch(/Freezes\n.*operator.*One-off windows\n.*overriding a freeze/s);
  expect((await upkeel(`resume prod ${GLASS}`)).status).toBe(0);
  expect(JSON.parse((await upkeel(`unfreeze prod ${GLASS} --json`)).out).lifted).toHaveLength(1);
  expect((await upkeel(`unfreeze prod ${GLASS}`)).err).toContain("prod is not frozen");
});

it("cancels a one-off window by its number, and sends a freeze to unfreeze", async () => {
  const { upkeel } = await shell({ windows });
  await upkeel(`window prod now 6h ${GLASS}`);
  expect((await upkeel("windows prod")).out).toContain("request 1: outage");
  expect(await upkeel(`cancel 1 ${GLASS}`)).toMatchObject({
    status: 0,
    out: expect.stringContaining("Request 1 was cancelled."),
  });
  expect(JSON.parse((await upkeel("windows prod --json")).out).open).toBe(false);
  expect((await upkeel(`cancel 1 ${GLASS}`)).err).toContain("Nothing was cancelled");
  expect((await upkeel(`cancel 9 ${GLASS}`)).err).toContain("There is no request 9");
  await upkeel(`freeze prod 2d ${GLASS}`);
  expect((await upkeel(`cancel 2 ${GLASS}`)).err).toContain("upkeel unfreeze prod");
  const { out, err } = await upkeel("run prod 1.30 --reason fix --now", { typed: "n\n" });
  expect(out + err).toContain("Upgrade prod in its next window?");
});

it("cancels an approved group, and keeps an approval that came through a user group", async () => {
  const prod = { windows, approvers: ["S0APPROVERS"], groups: { fleet: [["prod"]] } };
  const { upkeel, env, clock, directory } = await shell(prod);
  const opened = () => openDatabase({ url: env.DATABASE_URL, dataDir: directory, log: createLog("silent") });
  const { runs, groups, script, answer, request, press, settle } = await world(prod, undefined, opened);
  groups.set("S0APPROVERS", [approver.id]);
  script.clusters.prod = { version: "v1.30.1" };
  const { ticket } = await runs.requestGroup({ group: "fleet" }, requester);
  await answer("approve", ticket);
  expect(JSON.parse((await upkeel(`cancel ${ticket.id} ${GLASS} --json`)).out).state).toBe("cancelled");

  await request();
  await press("approve");
  expect((await settle()).state).toBe("waiting");
  clock.set(SATURDAY.opensAt);
  expect((await upkeel(`resume prod ${GLASS}`)).status).toBe(0);
});

it("exports the audit, and keeps the shape of history's own JSON", async () => {
  const { upkeel } = await shell();
  await upkeel("run prod 1.30 --reason '=1+1, \"why\"' --as operator --yes");
  await upkeel(`freeze test 1h ${GLASS}`);
  expect(Object.keys(JSON.parse((await upkeel("history prod --json")).out))).toEqual(["runs"]);
  const audit = async (more) => JSON.parse((await upkeel(`history ${more} --audit --json`)).out).audit;
  expect((await audit("prod"))[0]).toMatchObject({ action: "requested", who: "operator", reason: '=1+1, "why"' });
  expect((await audit("")).at(-1)).toMatchObject({ cluster: "test", action: "froze" });
  const day = (await audit("test"))[0].at.slice(0, 10);
  expect([await audit(`test --since ${day} --until ${day}`), await audit("--until 2020-01-01")]).toMatchObject([
    [{}],
    [],
  ]);
  expect((await upkeel("history --csv")).out).toMatch(/^\uFEFF"at","cluster".*\r\n.*"'=1\+1, ""why"""/);
  expect((await upkeel("history test --audit")).out).toMatch(/test +freeze +2 +froze +operator/);
  for (const line of ["history", "history --csv --json", "history --csv --limit 3", "history prdo --csv"]) {
    expect(await upkeel(line), line).toMatchObject({ status: 1, out: "" });
  }
});
