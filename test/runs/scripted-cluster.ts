import { once } from "node:events";
import { execute } from "../../src/engine/execute.ts";
import type { Cluster, Work } from "../../src/inspect/cluster.ts";
import { type Plan, stepsOf } from "../../src/planning/plan.ts";
import { UpkeelError } from "../../src/runtime/errors.ts";

const TITLES = { stage: "Stage", nodes: "Nodes", verify: "Verify", "roll-back": "Roll back", release: "Release" };

/** Only these follow a point that is not safe. */
const COMMITTED = ["swap", "restore"];

/** A step's id is its kind, with the node's name before it on any node but w1. */
export const laneOf = (target: string, ...kinds: string[]) => ({
  target,
  steps: kinds.map((kind) => {
    const id = target === "w1" ? kind : `${target}/${kind}`;
    return { id, kind, target, title: kind, params: {}, committed: COMMITTED.includes(kind) };
  }),
});

const stage = (phase, ...kinds: string[]) => ({
  id: phase,
  phase,
  title: TITLES[phase],
  limit: 1,
  lanes: [laneOf("w1", ...kinds)],
});

export function planFor(name: string, purpose: Plan["purpose"] = "upgrade", serial = 0): Plan {
  const stages = {
    upgrade: [stage("stage", "fetch"), stage("nodes", "drain", "swap"), stage("verify", "verify")],
    revert: [stage("roll-back", "revert")],
    restore: [stage("roll-back", "check", "restore")],
    release: [stage("release", "release")],
  };
  return {
    ...{ format: 1, purpose, serial, from: "v1.29.4", to: "v1.30.3", hops: ["v1.30.3"] },
    cluster: { name, id: `id-${name}`, distribution: "scripted" },
    ...{ controlPlanes: ["cp1"], workers: ["w1"], losses: [], accepts: [], basis: null },
    rules: { maxUnavailable: 1, drainTimeoutMs: 1000, deleteBarePods: false },
    stages: stages[purpose],
  };
}

/** A blocker that an approver may accept. */
export const judgement = (id: string) => ({
  ...{ id, severity: "blocker", summary: `The ${id} is in doubt.`, fix: `Look at the ${id}.` },
  acceptable: [`${id} shop/web`],
});

export const withFindings = (plan: Plan, findings) => ({
  plan: { ...plan, accepts: [...new Set([...plan.accepts, ...findings.flatMap((each) => each.acceptable ?? [])])] },
  findings,
});

/** Clusters on which the real engine runs steps that do as the returned script says. A test may change it at any time. */
export function scriptedCluster(clock) {
  const script = {
    /** Each step begun, each review, and `fence` for each call of carryOut. */
    calls: [] as string[],
    epochs: [] as number[],
    open: 0,
    findings: [],
    /** By name: `version`, `newestPatch`, `findings`, changes to its `plan`, or an `error` from its overview. */
    clusters: {},
    dryStartFindings: [],
    /** Awaited by every inspection. */
    inspection: Promise.resolve(),
    /** Returns the way to let them go on. */
    holdInspections() {
      const gate = new AbortController();
      script.inspection = once(gate.signal, "abort");
      return () => gate.abort();
    },
    review: (plan: Plan): object => ({ plan }),
    failing: new Set<string>(),
    message: "It broke.",
    /** Added to each failure. */
    diagnosis: {},
    gates: new Map<string, { reached(work: Work): void; passed: Promise<void> }>(),
    /** Makes a step wait until the test lets it go on. */
    hold(id: string) {
      let pass: () => void;
      const passed = new Promise<void>((resolve) => {
        pass = resolve;
      });
      const reached = new Promise<Work>((resolve) => script.gates.set(id, { reached: resolve, passed }));
      return { reached, pass: () => pass() };
    },
    /** What a restore loses, and the nodes that hold it up until they are confirmed off. */
    loses: ["1 ConfigMap"],
    unreachable: ["w2"],
    refused: undefined as string | undefined,
  };

  async function perform(work: Work, guard, { step: { id }, remark }) {
    await guard();
    script.calls.push(id);
    const gate = script.gates.get(id);
    script.gates.delete(id);
    gate?.reached(work);
    if (gate) await Promise.race([gate.passed, once(work.abort, "abort")]);
    if (script.failing.has(id) || script.failing.has(`${work.plan.cluster.name}: ${id}`))
      throw new Error(script.message);
    if (id === "release") remark("w1 stays cordoned.");
  }

  async function carryOut(work: Work) {
    script.calls.push("fence");
    script.epochs.push(work.epoch);
    const shown = ({ finishedAt, ...record }) =>
      finishedAt ? { ...record, finishedAt: finishedAt + 1000 } : { ...record, note: "waiting for w1" };
    const ending = await execute({
      ...work,
      clock,
      journal: { ...work.journal, record: (id, record) => work.journal.record(id, shown(record)) },
      handlers: (guard) =>
        Object.fromEntries(stepsOf(work.plan).map(({ kind }) => [kind, (context) => perform(work, guard, context)])),
      hasLeft: async () => false,
    });
    if (ending.result !== "failed") return ending;
    const { id: stepId, target, title } = ending.step;
    const { message, diagnosis } = script;
    const failure = { stepId, target, title, message, evidence: [message], retry: "may-help" };
    return { ...ending, failure: { ...failure, state: "w1 is cordoned.", log: `All of it. ${message}`, ...diagnosis } };
  }

  function routeOf(name, route, serial, confirmedOff) {
    const unreachable = route === "restore" ? script.unreachable.filter((node) => !confirmedOff.includes(node)) : [];
    const refused = unreachable.length ? `${unreachable} does not answer.` : script.refused;
    const way = refused ? { refused } : { plan: planFor(name, route, serial) };
    return { route, summary: `Does a ${route}.`, loses: route === "restore" ? script.loses : [], unreachable, ...way };
  }

  function openCluster({ name }): Cluster {
    let closed = false;
    script.open++;
    return {
      async overview() {
        const { version = "v1.29.4", newestPatch, error } = script.clusters[name] ?? {};
        if (error) throw error;
        const nodes = ["w1", "w2"].map((node) => ({ name: node, version, ready: node === "w1", cordoned: false }));
        return { version, newestPatch, distribution: "scripted", nodes };
      },
      async inspect({ minor }) {
        await script.inspection;
        if (minor < 30) throw new UpkeelError("downgrade", "That is a downgrade.", { fix: "Choose a later one." });
        const { version, plan, findings = script.findings } = script.clusters[name] ?? {};
        if (version === "v1.30.3") throw new UpkeelError("up-to-date", `${name} is already on v1.30.3.`);
        return withFindings({ ...planFor(name), ...plan }, findings);
      },
      dryStart: async () => withFindings(planFor(name), [...script.dryStartFindings, ...script.findings]),
      async review({ plan }, occasion) {
        script.calls.push(`review ${occasion}`);
        return { findings: [], ...script.review(plan) };
      },
      async rollbacks(_key, history, confirmedOff) {
        await script.inspection;
        return ["revert", "restore"].map((route) => routeOf(name, route, history.length, confirmedOff));
      },
      release: (history) => planFor(name, "release", history.length),
      async recover() {
        const progress = new Map([["drain", { state: "done", attempt: 1, startedAt: 0 }]]);
        return { key: "20260101-000000-abcdef01", upgrade: { plan: planFor(name), progress } };
      },
      carryOut,
      close() {
        if (!closed) script.open--;
        closed = true;
      },
    };
  }
  return { script, openCluster };
}
