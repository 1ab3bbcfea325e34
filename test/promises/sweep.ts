import { SECOND } from "../../src/runtime/clock.ts";
import { lazyDatabase } from "./database.ts";
import { play } from "./play.ts";
import { findingsOf } from "./report.ts";
import { scheduleWith } from "./schedule.ts";
import { atEveryPoint, LEGS } from "./sweeps.ts";

/** One incident to a schedule, at every point in turn. The real layer adds the transactions of a run's life. */
const SWEEPS = [
  ["memory", { kind: "kill", on: "any" }],
  ["memory", { kind: "lose", on: "any" }],
  ["memory", { kind: "freeze", on: "any", forMs: 6 * SECOND }],
  ["real", { kind: "kill", on: "move" }],
  ["real", { kind: "lose", on: "move" }],
];

const database = lazyDatabase();
let [played, failed] = [0, 0];

async function judge(schedule) {
  const result = await play(schedule, database.open);
  if (result.violations.length) console.log([schedule.name, ...findingsOf(result)].join("\n  "));
  failed += Math.min(result.violations.length, 1);
  played += 1;
  return result;
}

for (const [name, leg] of Object.entries(LEGS)) {
  for (const [layer, incident] of SWEEPS) {
    const schedules = await atEveryPoint({ ...leg, layer }, incident, database.open);
    for (const schedule of schedules) await judge(schedule);
    console.log(`${name}, ${layer} layer: ${incident.kind} at each of ${schedules.length} points`);
  }
  // The frozen worker's call arrives when its successor has paused, and people have moved on.
  const frozen = await atEveryPoint(leg, { kind: "freeze", on: "cluster", forMs: 600 * SECOND });
  for (const { incidents, ...rest } of frozen)
    await judge({ ...rest, incidents: [{ ...incidents[0], kind: "pause" }, ...incidents] });
  console.log(`${name}, memory layer: Pause and a long freeze at each of ${frozen.length} points`);
  const { history } = await judge(scheduleWith({ ...leg, shape: "stacked", layer: "real", storm: true }));
  const kills = history.filter(({ kind }) => kind === "kill").length;
  console.log(`${name}, real layer: ${kills} kills in one run on three control planes`);
}
await database.close();
console.log(`${played} schedules in ${Math.round(process.uptime())} s: ${failed} with a violation.`);
process.exitCode = failed ? 1 : 0;
