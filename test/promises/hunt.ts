import { lazyDatabase } from "./database.ts";
import { MUTATIONS } from "./mutations.ts";
import { play } from "./play.ts";
import { scheduleOf } from "./schedule.ts";

/** Run by mutants.ts, beside a mutated src/. Prints the first seed that shows the mutation, as JSON. */

const MOST_PLAYED = { memory: 300, real: 15 };

const { promise, seen, worth, layer = "memory" } = MUTATIONS[Number(process.argv[2])];
const database = lazyDatabase();
let [seed, played] = [0, 0];
let found: { what: string } | undefined;
while (!found && played < MOST_PLAYED[layer]) {
  const schedule = scheduleOf(++seed);
  if (schedule.layer !== layer || !worth(schedule)) continue;
  played += 1;
  const { violations } = await play(schedule, database.open);
  found = violations.find((one) => one.promise === promise && seen.test(one.what));
}
await database.close();
console.log(JSON.stringify({ seed, played, what: found?.what }));
