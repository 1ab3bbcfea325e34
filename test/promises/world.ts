import { parseConfig } from "../../src/config/load.ts";
import { simulateCluster } from "../../src/demo/fleet/fleet.ts";
import { nodesOf } from "../../src/demo/fleet/spec.ts";
import { virtualClock } from "../../src/demo/fleet/virtual-clock.ts";
import { createLog } from "../../src/runtime/log.ts";

export const CHANNEL = "C0UPGRADES";
export const REQUESTER = "U0REQUESTER";
export const BYSTANDER = "U0BYSTANDER";
export const APPROVERS = ["U0APPROVER1", "U0APPROVER2"];

const configs = new Map();

function configFor(maxUnavailable: number) {
  const prod = { hosts: ["192.0.2.11"], approvers: APPROVERS, maxUnavailable };
  const text = JSON.stringify({ slack: { channel: CHANNEL }, clusters: { prod } });
  if (!configs.has(text)) configs.set(text, parseConfig(text, { file: "upkeel.yaml", home: "/home/ops" }));
  return configs.get(text);
}

/** A lone worker has nowhere to move a budget's pods to. */
const workloadsFor = ({ workers }) => [
  { kind: "Deployment", name: "web", replicas: 3, minAvailable: workers > 1 ? 2 : undefined },
  { kind: "StatefulSet", name: "db", replicas: 1, persistent: true },
];

/** A simulated cluster, and one history of all that happens to it and around it. */
export function worldOf(schedule) {
  const clock = virtualClock();
  const nodes = nodesOf(schedule.controlPlanes, schedule.workers);
  const sim = simulateCluster({ version: schedule.from, nodes, workloads: workloadsFor(schedule) }, clock);
  const history = [];
  const tally = {};
  const pending = new Set();
  let copied = 0;

  function note(entry) {
    const own = sim.history();
    while (copied < own.length) history.push(own[copied++]);
    history.push({ at: clock.now(), ...entry });
  }

  function meanwhile(work) {
    pending.add(work);
    work.then(
      () => pending.delete(work),
      () => {},
    );
  }

  return {
    ...{ schedule, clock, sim, history, tally, note, meanwhile },
    config: configFor(schedule.maxUnavailable),
    log: createLog(schedule.layer === "real" ? "debug" : "error", {
      write: (text) => note({ type: "text", where: "the log", text }),
    }),
    /** What incidents are placed by: the leg in hand, and the number of steps in its plan. */
    leg: { name: "upgrade", steps: 0 },
    databaseBackAt: 0,
    over: false,
    count(what, by = 1) {
      tally[what] = (tally[what] ?? 0) + by;
    },
    later: (ms, act) => meanwhile(clock.sleep(ms).then(act)),
    /** Resolves once all that was set going is over, and rejects if any of it threw. */
    async calm() {
      while (pending.size) await Promise.all(pending);
    },
  };
}
