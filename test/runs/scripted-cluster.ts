import { once } from "node:events";
import type { Cluster, Work } from "../../src/inspect/cluster.ts";
import type { Plan } from "../../src/planning/plan.ts";
import { UpkeelError } from "../../src/runtime/errors.ts";

const stage = (phase, ...ids: string[]) => ({
  id: phase,
  phase,
  title: `The ${phase} stage`,
  limit: 1,
  lanes: [{ target: "w1", steps: ids.map((id) => ({ id, kind: id, target: "w1", title: id, params: {} })) }],
});

export function planFor(name: string, purpose: Plan["purpose"] = "upgrade", serial = 0): Plan {
  const upgrade = [stage("stage", "fetch"), stage("nodes", "drain", "swap"), stage("verify", "verify")];
  return {
    format: 1,
    purpose,
    serial,
    cluster: { name, id: `id-${name}`, distribution: "scripted" },
    from: "v1.29.4",
    to: "v1.30.3",
    hops: ["v1.30.3"],
    controlPlanes: ["cp1"],
    workers: ["w1"],
    rules: { maxUnavailable: 1, drainTimeoutMs: 1000, deleteBarePods: false },
    losses: [],
    stages: purpose === "upgrade" ? upgrade : [stage(purpose === "release" ? "release" : "roll-back", purpose)],
    basis: null,
  };
}

/** Clusters that do one step after another as a test tells them to. Only `swap` follows a point that is not safe. */
export function scriptedCluster(clock) {
  const script = {
    /** Each step begun, each review, and `fence` for each call of carryOut. */
    calls: [] as string[],
    epochs: [] as number[],
    open: 0,
    findings: [],
    failing: new Set<string>(),
    message: "It broke.",
    /** Steps that wait until the test lets them go on. */
    gates: new Map<string, { reached(work: Work): void; passed: Promise<void> }>(),
    review: (plan: Plan): object => ({ plan }),
    refused: undefined as string | undefined,
    hold(id: string) {
      let pass: () => void;
      const passed = new Promise<void>((resolve) => {
        pass = resolve;
      });
      const reached = new Promise<Work>((resolve) => script.gates.set(id, { reached: resolve, passed }));
      return { reached, pass: () => pass() };
    },
  };

  async function carryOut(work: Work) {
    script.calls.push("fence");
    script.epochs.push(work.epoch);
    const stages = work.plan.stages.filter(({ phase }) => !work.stagingOnly || phase === "stage");
    for (const { id } of stages.flatMap(({ lanes }) => lanes.flatMap(({ steps }) => steps))) {
      const before = work.progress.get(id);
      if (before?.state === "done") continue;
      if (work.stop.aborted && id !== "swap") return { result: "stopped" };
      const record = { attempt: (before?.attempt ?? 1) + Number(before?.state === "failed"), startedAt: clock.now() };
      await work.journal.record(id, { ...record, state: "running", note: "waiting for w1" });
      await work.journal.confirmLease();
      script.calls.push(id);
      const gate = script.gates.get(id);
      script.gates.delete(id);
      gate?.reached(work);
      await Promise.race([gate?.passed, once(work.abort, "abort")]);
      work.abort.throwIfAborted();
      const fails = script.failing.has(id);
      const note = fails ? script.message : id === "release" ? "w1 stays cordoned." : undefined;
      await work.journal.record(id, {
        ...record,
        state: fails ? "failed" : "done",
        note,
        finishedAt: clock.now() + 1000,
      });
      if (!fails) continue;
      const { message } = script;
      const failure = { stepId: id, target: "w1", title: id, message, evidence: [message], retry: "may-help" };
      return { result: "failed", failure: { ...failure, state: "w1 is cordoned.", log: `All of it. ${message}` } };
    }
    return { result: "finished" };
  }

  function openCluster({ name }): Cluster {
    let closed = false;
    script.open++;
    return {
      overview: async () => ({ version: "v1.29.4", nodes: [] }),
      async inspect({ minor }) {
        if (minor < 30) throw new UpkeelError("downgrade", "That is a downgrade.", { fix: "Choose a later one." });
        return { plan: planFor(name), findings: script.findings };
      },
      async review({ plan }, occasion) {
        script.calls.push(`review ${occasion}`);
        return { findings: [], ...script.review(plan) };
      },
      rollbacks: async (_key, history, confirmedOff) =>
        (["revert", "restore"] as const).map((route) => {
          const unreachable = route === "restore" && !confirmedOff.includes("w2") ? ["w2"] : [];
          const refused = unreachable.length ? "w2 does not answer." : script.refused;
          const way = refused ? { refused } : { plan: planFor(name, route, history.length) };
          return {
            route,
            summary: `Does a ${route}.`,
            loses: route === "restore" ? ["1 ConfigMap"] : [],
            unreachable,
            ...way,
          };
        }),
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
