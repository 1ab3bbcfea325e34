import { stepsOf } from "../../src/planning/plan.ts";
import { HOUR, SECOND } from "../../src/runtime/clock.ts";
import { UpkeelError } from "../../src/runtime/errors.ts";

const LOOK_EVERY = 4 * SECOND;
const THINK = 30 * SECOND;
const GIVE_UP_AFTER = 4 * HOUR;
const MOST_RETRIES = 40;

/** People wait this many times for the route that they want, and then take the one there is. */
const PATIENCE = 30;

export const SECRETS = ["q7x2k9.m4v8c1z6b3n5j0hw", "Vb8-plantedPassw0rd"];
export const BESIDE_SECRETS = "failed to run Kubelet";
const KUBELET_ERROR = `E0104 02:03:11.204518 4120 run.go:74] "command failed" err="${BESIDE_SECRETS}: --token=${SECRETS[0]} via https://ops:${SECRETS[1]}@proxy.example.com"`;

export function layTrouble({ schedule, sim: { faults } }) {
  const { trouble, troubled, to, cordoned } = schedule;
  if (cordoned) faults.cordon(cordoned);
  if (trouble === "kubelet") faults.breakKubelet(troubled, to, KUBELET_ERROR);
  if (trouble === "staging") faults.failJob(troubled, "stage-images", "no space left on device");
}

/** Does what a team would, until the story is over. Returns the run as it then stands, or why it never got there. */
export async function seeThrough(world, bot, crew) {
  const { schedule, sim, clock, note, count } = world;
  const deadline = clock.now() + GIVE_UP_AFTER;
  let { way } = schedule;
  let [asks, retries, wantsRun, last] = [0, 0, true, ""];

  function choose(routes) {
    const open = routes.filter(({ refused }) => !refused);
    const isOffered = routes.some(({ route }) => route === way);
    const chosen = open.find(({ route }) => route === way) ?? (isOffered && ++asks < PATIENCE ? undefined : open[0]);
    if (!chosen) throw new UpkeelError("route-refused", routes.map(({ refused }) => refused).join(" "));
    return chosen;
  }

  async function takeTheWay() {
    if (way === "abandon") await bot.press("abandon");
    else {
      sim.faults.write("configmaps", "written-since");
      note({ type: "written", name: "written-since" });
      await bot.rollBack(choose);
    }
    way = undefined;
    world.leg = {
      name: "way-back",
      steps: stepsOf(world.history.findLast(({ type }) => type === "asked").plan).length,
    };
  }

  /** Abandon does not wait long for the API. Where it said that it left the lock, people delete that as told. */
  function startAfresh() {
    const saidSo = world.history.some(
      ({ step, record }) => step?.kind === "unlock" && /^Left undone/.test(record.note),
    );
    if (saidSo && !sim.state().lock?.startsWith("rival")) sim.faults.deleteLock();
    wantsRun = true;
  }

  /** A node that was left out of the run, and is cordoned, may be the only place for a budget's pods. */
  function makeRoom({ losses }) {
    for (const { name, cordoned } of sim.state().nodes) {
      if (cordoned && losses.includes(`the upgrade of ${name}`)) sim.faults.uncordon(name);
    }
  }

  async function decide({ key, state, why, plan, mayRollBack }) {
    note({ type: "stands", run: key, state, why });
    last = `${state} ${why ?? ""}`;
    if (way && mayRollBack && (state === schedule.occasion || state === "succeeded")) return takeTheWay();
    // Only the form shows what a rollback would lose, so a new loss is accepted by choosing the route again.
    if (state === "failed" && plan.purpose === "revert" && why.includes("would lose what was not approved")) {
      way = "revert";
      return takeTheWay();
    }
    if (state === "needs-approval") {
      world.leg.steps = stepsOf(plan).length;
      return bot.press("approve");
    }
    if (state === "paused") return bot.press("resume").then(() => count("resume"));
    if (schedule.trouble === "kubelet" && !way) sim.faults.mendKubelet(schedule.troubled);
    if (why?.includes("held by PodDisruptionBudget")) makeRoom(plan);
    await clock.sleep(THINK);
    if (state === "abandoned") return startAfresh();
    await bot.press("retry");
    count("retry");
    retries += 1;
  }

  while (clock.now() < deadline && retries <= MOST_RETRIES) {
    try {
      if (clock.now() < world.databaseBackAt) await clock.sleep(world.databaseBackAt - clock.now());
      if (wantsRun) await bot.request();
      wantsRun = false;
      const run = await bot.look();
      if (run.state === "succeeded" && way === "abandon") way = undefined;
      if (!way && ["succeeded", "rolled-back"].includes(run.state)) return run;
      if (run.state !== "working") await decide(run);
    } catch (error) {
      if (!(error instanceof UpkeelError)) throw error;
      last = `refused: ${error.message}`;
      await clock.sleep(THINK);
    }
    crew.tick();
    await clock.sleep(LOOK_EVERY);
  }
  return { state: "stuck", why: last };
}
