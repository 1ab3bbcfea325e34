import { expect } from "vitest";
import { parseConfig } from "../../src/config/load.ts";
import { simulateCluster } from "../../src/demo/fleet/fleet.ts";
import { nodesOf } from "../../src/demo/fleet/spec.ts";
import { virtualClock } from "../../src/demo/fleet/virtual-clock.ts";
import { parseWanted } from "../../src/facts/version.ts";
import { clustersThrough } from "../../src/inspect/open.ts";
import { planSchema, stepsOf } from "../../src/planning/plan.ts";
import { createLog } from "../../src/runtime/log.ts";

export { nodesOf };

export const OLD = "v1.29.4";
export const PATCH = "v1.29.9";
export const NEW = "v1.30.9";
export const WEB = { kind: "Deployment", name: "web", replicas: 3, minAvailable: 2 };
export const DB = { kind: "StatefulSet", name: "db", replicas: 2, persistent: true };

const log = createLog(process.env.LOG_LEVEL ?? "silent");
const never = () => new AbortController().signal;

const configWith = (yaml) =>
  parseConfig(
    `slack: { channel: C0UPGRADES }\nclusters:\n  prod: { ${yaml.includes("kubeconfig:") ? "" : "hosts: [192.0.2.11], "}approvers: [U0APPROVER], ${yaml} }`,
    { file: "upkeel.yaml", home: "/home/ops" },
  ).clusters.prod;

export const isJob = (kind, node?) => (effect) =>
  effect.type === "job" && effect.kind === kind && (node ?? effect.node) === effect.node;

export const isCordon = (node) => (effect) =>
  effect.path === `/api/v1/nodes/${node}` && !!effect.body.spec.unschedulable;

export const isEviction = (effect) => !!effect.path?.endsWith("/eviction");

/** A simulated cluster behind the real `Cluster`, with a run's plans and progress kept in memory. */
export function rig({ config = "", whereabouts = {}, env = { PATH: process.env.PATH }, ...spec } = {}) {
  const clock = virtualClock();
  const sim = simulateCluster({ version: OLD, nodes: nodesOf(1, 2), workloads: [WEB], ...spec }, clock);
  const triggers = new Set();
  let [epochs, runs] = [0, 0];

  async function hook(effect, moment) {
    for (const trigger of triggers) {
      if (trigger.moment !== moment || !trigger.test(effect)) continue;
      triggers.delete(trigger);
      await trigger.act(effect);
    }
  }
  const open = (yaml = config, where = whereabouts, on = sim) =>
    clustersThrough({ clock, env, whereabouts: where, openAccess: () => on.access({ hook }) })(configWith(yaml));
  const cluster = open();
  const inspect = (version = NEW) => cluster.inspect(parseWanted(version));

  function runOf(plan, key = `run-${++runs}`) {
    const stored = (one) => planSchema.parse(JSON.parse(JSON.stringify(one)));
    const history = [{ plan: stored(plan), progress: new Map() }];
    const run = {
      key,
      history,
      carryOut(work = {}) {
        const { plan, progress } = history.at(-1);
        const journal = { record: async (id, record) => void progress.set(id, record), confirmLease: async () => {} };
        const given = { key, epoch: ++epochs, journal, stagingOnly: false, stop: never(), abort: never(), log };
        return cluster.carryOut({ plan, progress, ...given, ...work });
      },
      async review(occasion, through = cluster) {
        const review = await through.review(history[0], occasion);
        history[0].plan = stored(review.plan);
        return review;
      },
      async finish(occasion?) {
        if (occasion) expect((await run.review(occasion)).approveAgain).toBeUndefined();
        const { result, failure } = await run.carryOut();
        expect(failure ? `${failure.stepId}: ${failure.message}\n${failure.log}` : result).toBe("finished");
        return run;
      },
      async fail() {
        const outcome = await run.carryOut();
        expect(outcome.result).toBe("failed");
        return outcome.failure;
      },
      routes: (confirmedOff = []) => cluster.rollbacks(key, history, confirmedOff),
      route: async (name, confirmedOff?) => (await run.routes(confirmedOff)).find(({ route }) => route === name),
      follow(next) {
        history.push({ plan: stored(next), progress: new Map() });
        return run;
      },
      async rollBack(name, confirmedOff?) {
        const route = await run.route(name, confirmedOff);
        expect(route.refused).toBeUndefined();
        await run.follow(route.plan).finish();
        return route;
      },
      notes: () => [...history.at(-1).progress.values()].flatMap(({ note }) => note ?? []),
    };
    return run;
  }

  const begin = async (version?) => runOf((await inspect(version)).plan);
  const effects = () => sim.history().filter(({ type }) => type === "effect");
  const states = () => sim.history().flatMap(({ state }) => state ?? []);
  return {
    ...{ clock, sim, faults: sim.faults, cluster, open, inspect, runOf, begin, effects, states },
    upgrade: async (version?) => (await begin(version)).finish(),
    /** Acts once, at the first side effect that passes the test. */
    when: (test, act, moment = "after") => triggers.add({ test, act, moment }),
    /** The jobs of a kind that really started. */
    jobs: (kind?) =>
      effects()
        .filter(({ effect, outcome }) => outcome === "started" && (kind ?? effect.kind) === effect.kind)
        .map(({ effect }) => effect),
    findings: async (version?) => Object.fromEntries((await inspect(version)).findings.map((one) => [one.id, one])),
    /** The versions of the kubelets and of the API servers that run, each without repeats. */
    versions() {
      const { nodes } = sim.state();
      const apiServers = nodes.filter(({ controlPlane }) => controlPlane).map(({ apiServer }) => apiServer);
      return { kubelets: [...new Set(nodes.map(({ kubelet }) => kubelet))], apiServers: [...new Set(apiServers)] };
    },
    cordoned: () => sim.state().nodes.flatMap(({ name, cordoned }) => (cordoned ? name : [])),
    /** The most workers that were ever out of service at once. */
    mostOut: () =>
      Math.max(
        ...states().map(({ nodes }) => nodes.filter((one) => !one.controlPlane && (one.cordoned || !one.ready)).length),
      ),
  };
}

export const allOn = (version) => ({ kubelets: [version], apiServers: [version] });

export const targetsOf = (plan, kind) => stepsOf(plan).flatMap((step) => (step.kind === kind ? step.target : []));
