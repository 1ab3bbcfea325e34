import { expect, test } from "vitest";
import { testDatabase } from "../store/test-database.ts";
import { play } from "./play.ts";
import { addUp, findingsOf, replayOf, traceOf } from "./report.ts";
import { scheduleOf, scheduleWith } from "./schedule.ts";
import { atEveryPoint, LEGS } from "./sweeps.ts";

let database: ReturnType<typeof testDatabase>;

async function keepsPromises(schedule, hint = schedule.name) {
  const played = await play(schedule, () => (database ??= testDatabase()));
  expect(findingsOf(played), hint).toEqual([]);
  return played;
}

const killsIn = ({ history }) => history.flatMap(({ kind, where }) => (kind === "kill" ? where : []));

test.each(Object.entries(LEGS))("%s survives a kill before and after every side effect", async (_, leg) => {
  // One run, with a new worker for each point, is far quicker than a run for each. But a kill in one lane hides the
  // points that other lanes pass at that instant, so those get runs of their own, as do all changes to the cluster.
  const stormed = killsIn(await keepsPromises(scheduleWith({ ...leg, storm: true })));
  const all = await atEveryPoint(leg, { kind: "kill", on: "any" });
  const singles = all.filter(({ point }) => point.on === "cluster" || !stormed.includes(point.name));
  expect(singles).not.toEqual([]);
  for (const schedule of singles) expect(killsIn(await keepsPromises(schedule))).toEqual([schedule.point.name]);
});

test("a takeover asks again whether etcd can spare a node", async () => {
  const all = await atEveryPoint({ leg: "upgrade", shape: "stacked" }, { kind: "kill", on: "any" });
  const justAsked = all.filter(({ point }) => /^after .*cp1\/gate-quorum done/.test(point.name));
  expect(justAsked).not.toEqual([]);
  for (const schedule of justAsked) {
    const [kill] = schedule.incidents;
    await keepsPromises({
      ...schedule,
      incidents: [{ ...kill, kind: "node-away", node: "cp3", forMs: 200_000 }, kill],
    });
  }
});

test("a cordon that a frozen worker had sent does not land after the run is rolled back", async () => {
  const freeze = { kind: "freeze", on: "cluster", forMs: 600_000 };
  const all = await atEveryPoint({ leg: "upgrade", story: "revertPause" }, freeze);
  const schedule = all.find(({ point }) => /^before .*nodes\/w1 true/.test(point.name));
  const [frozen] = schedule.incidents;
  const { history } = await keepsPromises({ ...schedule, incidents: [{ ...frozen, kind: "pause" }, frozen] });
  expect(history.findLast(({ type }) => type === "effect")).toMatchObject({ outcome: "409" });
});

test("random schedules keep the promises, and every kind of incident happens in them", async () => {
  const total = {};
  for (let seed = 1; seed <= 36; seed++) addUp(total, (await keepsPromises(scheduleOf(seed), replayOf(seed))).tally);
  const atPoints = ["kill", "lose", "freeze"].flatMap((kind) => [`${kind} before cluster`, `${kind} after cluster`]);
  const others = ["database-away", "reboot", "node-away", "api-away", "pause", "cordon", "rival", "retry", "abandon"];
  expect([...atPoints, ...others].filter((what) => !total[what])).toEqual([]);
});

test("a seed always gives the same history", async () => {
  const [first, second] = [await play(scheduleOf(3)), await play(scheduleOf(3))];
  expect(traceOf(second.history)).toEqual(traceOf(first.history));
});

test("real workers keep the promises from a failure to a restore, with clicks repeated and Slack away", async () => {
  const incidents = ["upgrade", "way-back"].flatMap((leg) => [
    { kind: "kill", leg, on: "move", at: 1 },
    { kind: "lose", leg, on: "move", at: 5 },
    { kind: "freeze", leg, on: "cluster", at: 10, forMs: 10_000 },
    { kind: "slack-away", leg, on: "cluster", at: 12, forMs: Infinity },
    { kind: "database-away", leg, on: "cluster", at: 14, forMs: 60_000 },
    { kind: "repeat-clicks", leg, on: "cluster", at: 16 },
  ]);
  const { tally, history } = await keepsPromises(scheduleWith({ story: "restoreFailure", layer: "real", incidents }));
  expect(history.filter(({ type }) => type === "incident")).toHaveLength(incidents.length);
  expect(tally).toMatchObject({ "ended rolled-back by restore": 1, "lines with secrets shown in Slack": 1 });
});
