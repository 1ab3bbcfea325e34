import { blockersOf } from "../../src/checks/finding.ts";
import { parseWanted } from "../../src/facts/version.ts";
import { planSchema } from "../../src/planning/plan.ts";
import { enteredWindow } from "../../src/planning/progress.ts";
import { failedSteps, unreportedFailure } from "../../src/runs/interrupted.ts";
import { hasCode, UpkeelError } from "../../src/runtime/errors.ts";
import { replicaOf } from "./replica.ts";
import { APPROVERS, REQUESTER } from "./world.ts";

const never = () => new AbortController().signal;
const execution = (plan) => ({ plan: planSchema.parse(plan), progress: new Map() });
const ENDINGS = { upgrade: "succeeded", release: "abandoned" };

/**
 * Stands in for `runs/` and the database, with a journal that checks epochs. Everything from `Cluster` down is real.
 * It keeps no rule of its own about who may do what, so those are tested only through the real bot.
 */
export function memoryBot(world, name = "run") {
  const { note, config } = world;
  const front = replicaOf(world, `${name}-front`).openCluster(config.clusters.prod);
  let run = { state: "unasked", history: [] };
  let [runs, epoch, leased] = [0, 0, false];
  let stop = new AbortController();
  const inHand = () => run.history.at(-1);

  async function shift(replica, mine) {
    const cluster = replica.openCluster(config.clusters.prod);
    async function confirmLease() {
      await replica.reachDatabase();
      if (epoch !== mine) throw new UpkeelError("lease-lost", "Another replica has the run.");
    }
    const leg = inHand();
    const isUpgrade = leg.plan.purpose === "upgrade";
    if (isUpgrade && run.occasion) {
      const { plan, approveAgain } = await cluster.review(leg, run.occasion);
      await confirmLease();
      leg.plan = plan;
      if (approveAgain) return { state: "needs-approval" };
    }
    const journal = {
      confirmLease,
      record: (id, record) => confirmLease().then(() => void leg.progress.set(id, record)),
    };
    const stagingOnly = isUpgrade && !run.staged;
    const work = { key: run.key, epoch: mine, journal, stagingOnly, stop: stop.signal, abort: never(), log: world.log };
    const unreported = unreportedFailure(run, leg);
    if (unreported?.rest) await cluster.carryOut({ ...leg, ...work, plan: unreported.rest, stop: AbortSignal.abort() });
    if (!unreported) Object.assign(run, { occasion: undefined, forgiven: failedSteps(leg).map(({ mark }) => mark) });
    const { result, failure } = unreported ?? (await cluster.carryOut({ ...leg, ...work }));
    await confirmLease();
    if (failure) return { state: "failed", why: `${failure.stepId}: ${failure.message}` };
    if (result === "stopped") return { state: "paused" };
    if (!stagingOnly) return { state: ENDINGS[leg.plan.purpose] ?? "rolled-back" };
    return { staged: true, occasion: "start", state: stop.signal.aborted ? "paused" : "working" };
  }

  async function attend(replica) {
    leased = true;
    // As in the database, an epoch starts from the clock, so that a later database outbids an earlier one.
    epoch = Math.max(epoch + 1, world.clock.now());
    const mine = epoch;
    const change = await shift(replica, mine).catch((error) =>
      hasCode(error, "database-away") ? {} : { state: "failed", why: error.message },
    );
    if (epoch !== mine) return;
    leased = false;
    Object.assign(run, change);
  }

  function goOn(occasion) {
    stop = new AbortController();
    Object.assign(run, { state: "working", occasion });
  }

  const BUTTONS = {
    approve() {
      const by = APPROVERS[1];
      note({ type: "approved", by, run: run.key, plan: inHand().plan, loses: run.loses });
      goOn(run.occasion);
    },
    pause: () => stop.abort(),
    resume: () => goOn(enteredWindow(inHand()) ? "resume" : "start"),
    retry: () => goOn(run.occasion ?? "retry"),
    abandon() {
      run.history.push(execution(front.release(run.history)));
      goOn();
    },
  };

  return {
    async request() {
      const { plan, findings } = await front.inspect(parseWanted(world.schedule.to));
      const [blocker] = blockersOf(findings);
      if (blocker) throw new UpkeelError("blocked", blocker.summary);
      run = { key: `${name}-${++runs}`, state: "needs-approval", history: [execution(plan)], forgiven: [] };
      note({ type: "asked", by: REQUESTER, run: run.key, plan });
    },
    async look() {
      const { key, state, why } = run;
      const { plan } = inHand();
      return { key, state, why, plan, mayRollBack: state !== "paused" || enteredWindow(run.history[0]) };
    },
    async press(button) {
      if (button === "pause" && (run.state !== "working" || inHand().plan.purpose === "release")) {
        throw new UpkeelError("stale", "Pause is not on offer.");
      }
      BUTTONS[button]();
    },
    async rollBack(choose) {
      const { plan, loses } = choose(await front.rollbacks(run.key, run.history, []));
      note({ type: "asked", by: APPROVERS[0], run: run.key, plan });
      run.history.push(execution(plan));
      if (plan.purpose !== "restore" && run.state !== "succeeded") goOn();
      else Object.assign(run, { state: "needs-approval", occasion: undefined, loses });
    },
    tick(replica) {
      if (run.state === "working" && !leased) void attend(replica);
    },
    async lapse() {
      leased = false;
    },
  };
}
