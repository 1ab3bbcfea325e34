import { MINUTE } from "../../src/runtime/clock.ts";
import { violationsIn } from "./checker/all.ts";
import { crewOf } from "./incidents.ts";
import { memoryBot } from "./memory-bot.ts";
import { BESIDE_SECRETS, layTrouble, seeThrough } from "./people.ts";
import { worldOf } from "./world.ts";

/** Plays one schedule and judges its history. `openDatabase` is called only for the real layer. */
export async function play(schedule, openDatabase?) {
  const world = worldOf(schedule);
  const { sim, history, count } = world;
  const isReal = schedule.layer === "real";
  const bot = isReal ? await (await import("./real-bot.ts")).realBot(world, await openDatabase()) : memoryBot(world);
  layTrouble(world);
  const crew = await crewOf(world, bot);
  const { state, why, plan } = await seeThrough(world, bot, crew);
  world.over = true;
  await world.calm();
  crew.dismiss();
  await world.clock.sleep(2 * MINUTE);
  await bot.close?.();

  const { minions, configmaps } = sim.store().tables;
  const marked = [...minions.values()].filter(
    ({ annotations, shunned }) => Object.keys(annotations).length || shunned?.length,
  );
  const objects = [...configmaps.values()].map(({ name }) => name);
  world.note({ type: "end", state, why, plan, marked: marked.map(({ name }) => name), objects });
  count(`schedules, ${schedule.layer} layer`);
  count(`ended ${state}${state === "rolled-back" ? ` by ${plan.purpose}` : ""}`);
  for (const entry of history) {
    if (entry.type === "effect" && entry.outcome === "fenced") count("stale calls that a node refused");
    if (entry.type === "stands" && entry.state === "abandoned") count("abandon");
    if (entry.where === "Slack" && entry.text.includes(BESIDE_SECRETS)) count("lines with secrets shown in Slack");
  }
  return { violations: violationsIn(history, schedule), history, tally: world.tally, points: crew.points };
}
