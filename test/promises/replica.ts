import { AsyncLocalStorage } from "node:async_hooks";
import { clustersThrough } from "../../src/inspect/open.ts";
import { stepsOf } from "../../src/planning/plan.ts";
import { UpkeelError } from "../../src/runtime/errors.ts";

export const databaseAway = () => new UpkeelError("database-away", "The database did not answer.", { transient: true });

const journalling = new AsyncLocalStorage<{ pending: boolean }>();

/** Whether the transaction that begins now stores a step's record. That has points of its own, and is no further one. */
export function isRecording(): boolean {
  const record = journalling.getStore();
  if (!record?.pending) return false;
  record.pending = false;
  return true;
}

/** The same for an effect that is made again after a takeover. */
const labelOf = ({ type, node, name, method, path, body }) =>
  [type, node, name, method, path, body?.spec?.unschedulable].filter((part) => part !== undefined).join(" ");

/**
 * One process of the bot. `onPoint` is called before and after each of its side effects. Once it is halted, it gets no
 * further than its next side effect or sleep, and runs no `catch` or `finally`: that is a kill, unless it thaws.
 */
export function replicaOf(world, name: string, onPoint = async () => {}) {
  let halted: Promise<void> | undefined;
  let opened = 0;

  async function point(on, label, moment) {
    if (halted) await halted;
    await onPoint({ replica, on, label, moment });
    if (halted) await halted;
  }

  function watched(journal, by, plan) {
    const steps = new Map(stepsOf(plan).map((step) => [step.id, step]));
    return {
      confirmLease: () => journal.confirmLease(),
      async record(id, record) {
        const label = `record ${plan.serial} ${id} ${record.state}${record.output ? " with output" : ""}`;
        if (!halted) world.note({ type: "claim", by, step: steps.get(id), record });
        await point("journal", label, "before");
        await journalling.run({ pending: true }, () => journal.record(id, record));
        world.note({ type: "stored", by, step: steps.get(id), record });
        await point("journal", label, "after");
      },
    };
  }

  function openCluster(config) {
    const by = `${name}.${++opened}`;
    let serial = 0;
    function hook(effect, moment) {
      if (moment === "before") world.note({ type: "call", by, effect });
      return point("cluster", `${serial} ${labelOf(effect)}`, moment);
    }
    const openAccess = () => world.sim.access({ name: by, hook });
    const cluster = clustersThrough({ clock: replica.clock, whereabouts: {}, openAccess })(config);
    return {
      ...cluster,
      async carryOut(work) {
        const { key: run, epoch, plan } = work;
        if (halted) await halted;
        serial = plan.serial;
        world.note({ type: "shift", by, run, epoch, plan });
        const outcome = await cluster.carryOut({ ...work, journal: watched(work.journal, by, plan) });
        if (outcome.failure) world.note({ type: "text", where: "a failure", text: JSON.stringify(outcome.failure) });
        return outcome;
      },
    };
  }

  const replica = {
    name,
    point,
    openCluster,
    clock: { now: world.clock.now, sleep: (ms, signal) => world.clock.sleep(ms, signal).finally(() => halted) },
    halted: () => halted,
    /** Returns the way to thaw it. */
    halt() {
      let thaw: () => void;
      halted = new Promise((resolve) => {
        thaw = resolve;
      });
      return () => {
        halted = undefined;
        thaw();
      };
    },
    async reachDatabase() {
      if (halted) await halted;
      if (world.clock.now() < world.databaseBackAt) throw databaseAway();
    },
  };
  return replica;
}
