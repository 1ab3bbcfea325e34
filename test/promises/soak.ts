import { z } from "zod";
import { lazyDatabase } from "./database.ts";
import { play } from "./play.ts";
import { addUp, findingsOf, replayOf, traceOf } from "./report.ts";
import { scheduleOf } from "./schedule.ts";

const whole = z.coerce.number().int().positive();
const parsed = z.tuple([whole.default(10_000), whole.default(1)]).safeParse([process.argv[2], process.argv[3]]);
if (!parsed.success) {
  console.error(
    "Usage: soak.ts [count] [firstSeed], both whole numbers from 1. A count of 1 prints the whole history.",
  );
  process.exit(2);
}
const [count, first] = parsed.data;

const database = lazyDatabase();
const total = {};
let failed = 0;

for (let seed = first; seed < first + count; seed++) {
  const schedule = scheduleOf(seed);
  const played = await play(schedule, database.open).catch((cause) => {
    throw new Error(`Seed ${seed} threw. Replay: ${replayOf(seed)}`, { cause });
  });
  addUp(total, played.tally);
  if (count === 1) console.log(schedule, `\n${traceOf(played.history)}`);
  if (played.violations.length) {
    failed += 1;
    const lines = [...findingsOf(played), `Replay: ${replayOf(seed)}`];
    console.log([`Seed ${seed}: ${schedule.name}, ${schedule.layer} layer`, ...lines].join("\n  "));
  }
  if ((seed - first + 1) % 1000 === 0) console.log(`${seed - first + 1} played`);
}
await database.close();

for (const what of Object.keys(total).sort()) console.log(`${String(total[what]).padStart(7)}  ${what}`);
const { user, system } = process.cpuUsage();
const took = `${Math.round(process.uptime())} s (${Math.round((user + system) / 1e6)} s of CPU)`;
console.log(`${count} schedules from seed ${first} in ${took}: ${failed} with a violation.`);
process.exitCode = failed ? 1 : 0;
