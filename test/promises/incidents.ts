import { SECOND } from "../../src/runtime/clock.ts";
import { UpkeelError } from "../../src/runtime/errors.ts";
import { memoryBot } from "./memory-bot.ts";
import { databaseAway, replicaOf } from "./replica.ts";

const LEASE = 15 * SECOND;

/** Roughly, and only to spread incidents over a leg. */
const POINTS_PER_STEP = { any: 6, cluster: 1.2, move: 0.2 };

export const unlessRefused = (work) =>
  work.then(
    () => true,
    (error) => {
      if (!(error instanceof UpkeelError)) throw error;
      return false;
    },
  );

/** A run from another database. It was approved before the first took the cluster, and is abandoned once it stops. */
async function rivalOf(world) {
  const rival = memoryBot(world, "rival");
  const replica = replicaOf(world, "rival");
  async function work(button) {
    await rival.press(button);
    do {
      rival.tick(replica);
      await world.clock.sleep(SECOND);
      // Should it get the cluster after all, its plan is out of date.
      if (button === "approve") await unlessRefused(rival.press("pause"));
    } while ((await rival.look()).state === "working");
  }
  await rival.request();
  return () => work("approve").then(() => work("abandon"));
}

/** Keeps one replica at work, and lets the schedule's incidents happen at its points. */
export async function crewOf(world, bot) {
  const { schedule, sim, clock, count, later, note } = world;
  const { faults } = sim;
  const waiting = new Set(schedule.incidents.map((incident) => ({ ...incident, passed: 0 })));
  const points = [];
  const stormed = new Set();
  const busyUntil = new Map();
  let startRival = schedule.incidents.some(({ kind }) => kind === "rival") && (await rivalOf(world));
  let replicas = 0;
  const hire = () => replicaOf(world, `replica${++replicas}`, onPoint);
  let working = hire();

  function replace(replica) {
    later(LEASE, async () => {
      await bot.lapse();
      working = hire();
    });
    return replica.halt();
  }

  function takeOut(node, forMs, act) {
    if (clock.now() <= (busyUntil.get(node) ?? 0)) return false;
    busyUntil.set(node, clock.now() + forMs);
    note({ type: "outage", node, until: clock.now() + forMs });
    act();
  }

  const nodeNamed = (name) => sim.store().tables.minions.get(name);

  /** Each answers `false` where it cannot happen, and is then tried at the next point. */
  const HAPPENINGS = {
    kill: (_, { replica }) => void replace(replica),
    freeze: ({ forMs }, { replica }) => later(LEASE + forMs, replace(replica)),
    // A lease may have been claimed in a transaction whose reply was lost, and nobody renews it.
    lose: (_, { on }) => (on === "move" ? later(LEASE, bot.lapse) : undefined),
    "database-away"({ forMs }) {
      world.databaseBackAt = Math.max(world.databaseBackAt, clock.now() + forMs);
      note({ type: "database-away", until: world.databaseBackAt });
    },
    reboot: ({ node, forMs }) =>
      takeOut(node, forMs, () => {
        faults.powerOff(node);
        later(forMs, () => faults.powerOn(node));
      }),
    "node-away": ({ node, forMs }) =>
      takeOut(node, forMs, () => {
        faults.cutOff(node);
        later(forMs, () => faults.reconnect(node));
      }),
    "api-away": ({ forMs }) => takeOut("the API", forMs, () => faults.apiAway(forMs)),
    pause: () => unlessRefused(bot.press("pause")),
    cordon({ node, forMs }) {
      if (nodeNamed(node).unschedulable) return false;
      faults.cordon(node);
      // Whoever lifts a cordon from a node that is being upgraded breaks the promises themselves.
      const isInHand = () => !!world.sim.state().lock && Object.keys(nodeNamed(node).annotations).length > 0;
      later(forMs, async () => {
        while (isInHand() && !world.over) await clock.sleep(20 * SECOND);
        if (!world.over) faults.uncordon(node);
      });
    },
    "scratch-data": () => faults.addWorkload({ kind: "Deployment", name: "scratch", replicas: 2, emptyDir: true }),
    rival() {
      if (!startRival || !sim.state().lock) return false;
      world.meanwhile(startRival());
      startRival = undefined;
    },
    "repeat-clicks": () => bot.repeatClicks(),
    "slack-away"({ forMs }) {
      bot.slack.faults.away();
      bot.slack.faults.loseNextReply();
      // A long outage outlasts the run.
      if (forMs < 60 * SECOND) later(forMs, () => bot.slack.faults.back());
    },
  };

  const isDue = (incident, { on }) =>
    incident.leg === world.leg.name &&
    (incident.on === "any" || incident.on === on) &&
    incident.passed++ >= (incident.at ?? incident.share * world.leg.steps * POINTS_PER_STEP[incident.on]);

  async function happen(incident, point) {
    const { kind } = incident;
    const { on, label, moment } = point;
    waiting.delete(incident);
    if ((await HAPPENINGS[kind](incident, point)) === false) return void waiting.add(incident);
    note({ type: "incident", kind, where: `${moment} ${label}` });
    count(["kill", "freeze", "lose"].includes(kind) ? `${kind} ${moment} ${on}` : kind);
    if (kind !== "lose") return;
    if (on !== "cluster") throw databaseAway();
    throw new UpkeelError("ssh-lost", "The connection was lost.", { transient: true });
  }

  async function onPoint(point) {
    const { replica, on, label, moment } = point;
    if (replica !== working || replica.halted()) return;
    points.push({ leg: world.leg.name, on, name: `${moment} ${label}` });
    if (schedule.storm && on !== "move" && !stormed.has(`${moment} ${label}`)) {
      stormed.add(`${moment} ${label}`);
      return happen({ kind: "kill" }, point);
    }
    for (const incident of [...waiting].filter((one) => isDue(one, point))) {
      if (waiting.has(incident) && !replica.halted()) await happen(incident, point);
    }
  }

  return {
    points,
    tick() {
      if (!working.halted()) bot.tick(working);
    },
    dismiss: () => void working.halt(),
  };
}
