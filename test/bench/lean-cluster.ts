// The simulated fleet's machines, jobs and routes, without its controllers, which look at everything after every event.
import { lead, syncStaticPods } from "../../src/demo/fleet/control-plane.ts";
import { launch } from "../../src/demo/fleet/jobs/launch.ts";
import { syncKubelet } from "../../src/demo/fleet/kubelet.ts";
import { isControlPlane } from "../../src/demo/fleet/machine.ts";
import { addNode, populate } from "../../src/demo/fleet/populate.ts";
import { fieldsFor } from "../../src/demo/fleet/queries.ts";
import { mirrorOf, releases } from "../../src/demo/fleet/releases.ts";
import { emptyStore, stopRenewing } from "../../src/demo/fleet/store.ts";
import { leanApi } from "./lean-api.ts";

export const FROM = "v1.31.4";
export const TO = "v1.32.3";
export const CONTROL_PLANE = "cp1.example.com";
export const workerName = (index) => `w${String(index + 1).padStart(5, "0")}`;

/** Has one control plane, and nothing in it takes time. */
function instantWorld(id, clock) {
  const time = {
    get now() {
      return clock.now();
    },
    reached: () => true,
    after(_, happen) {
      if (!happen) return;
      startStaticPods();
      happen();
      startStaticPods();
    },
  };
  const world = { id, time, distribution: { name: "kubeadm" }, store: emptyStore(FROM), machines: new Map() };
  Object.assign(world, { members: [], lastPid: 1000, history: { push() {} } });
  function startStaticPods() {
    const machine = world.machines.get("cp1");
    syncStaticPods(world, machine);
    for (const process of machine.staticPods.values()) process.readyAt = 0;
  }
  populate(world, { nodes: [{ name: "cp1", controlPlane: true }] });
  startStaticPods();
  return world;
}

/**
 * A cluster whose cost is linear in its size. A job has its effect at once, and tells of its end after `jobMs`.
 * `tally` counts the time spent in here and what the API was asked for.
 */
export function leanCluster({ id, workers, podsPerNode = 0, jobMs = 0, clock }) {
  const world = instantWorld(id, clock);
  const { minions, leases } = world.store.tables;
  const machines = new Map(world.machines);
  for (let index = 0; index < workers; index++) {
    const [name, alone] = [workerName(index), new Map()];
    addNode({ ...world, machines: alone }, { name, labels: { "topology.kubernetes.io/zone": `zone-${index % 3}` } });
    machines.set(name, alone.get(name));
  }
  minions.get("cp1").tainted = true;
  const tally = { ms: 0, requests: 0, objects: 0 };
  const { answer, rollOut } = leanApi(world, podsPerNode, tally);
  let failNext = null;

  function report(machine) {
    stopRenewing(leases.get(`kube-node-lease/${machine.name}`), clock.now());
    syncKubelet(world, machine, [], true);
    if (!isControlPlane(machine)) return;
    for (const name of ["kube-controller-manager", "kube-scheduler"]) lead(world, name, true);
    rollOut();
  }
  for (const machine of machines.values()) {
    minions.get(machine.name).address = `${machine.name}.example.com`;
    report(machine);
  }

  function counted(work) {
    const start = performance.now();
    const result = work();
    tally.ms += performance.now() - start;
    return result;
  }

  const hostOf = (machine) => ({
    read: async ({ kind, params, schema }) => schema.parse(counted(() => fieldsFor(world, machine, kind, params))),
    async fence() {},
    start: async (name, job, { attempt }) =>
      counted(() => {
        if (failNext) machine.jobFaults.set(job.kind, { output: "No space left on device", times: 1 });
        launch(world, machine, name, job, attempt);
        report(machine);
        const endsAt = clock.now() + jobMs;
        machine.jobs.get(`${name.run}/${name.name}`).nextAt = endsAt;
        failNext?.(endsAt);
        failNext = null;
        return "started";
      }),
    async status({ run, name }, waitMs) {
      const job = machine.jobs.get(`${run}/${name}`);
      if (!job) return { state: "absent" };
      const { attempt, output, code, nextAt } = job;
      const left = nextAt - clock.now();
      if (left > 0 && waitMs) await clock.sleep(Math.min(left, waitMs));
      return { state: clock.now() < nextAt ? "running" : "exited", attempt, output, code };
    },
  });

  return {
    tally,
    /** Has the next job fail, and resolves with the time at which it will. */
    fail: () => new Promise((resolve) => (failNext = resolve)),
    access: {
      host: ({ host }) => hostOf(machines.get(host.split(".")[0])),
      api: () => ({ request: async (request) => counted(() => answer(request)) }),
      releases,
      mirror: () => mirrorOf(world.distribution),
      close() {},
    },
  };
}
