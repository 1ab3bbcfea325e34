import { once } from "node:events";
import { stepsOf } from "../../src/planning/plan.ts";
import { isDone } from "../../src/planning/progress.ts";

const WORKERS = ["w1", "w2"];

function stage(phase, title, targets, titles) {
  const steps = (target) =>
    titles.map((each) => ({ id: `${phase}/${target}/${each}`, kind: each, target, title: each, params: {} }));
  return { id: phase, phase, title, limit: 1, lanes: targets.map((target) => ({ target, steps: steps(target) })) };
}

const planOf = (name, purpose, stages) => ({
  ...{ format: 1, purpose, serial: purpose === "upgrade" ? 0 : 1, from: "v1.29.4", to: "v1.30.9", hops: ["v1.30.9"] },
  cluster: { name, id: name, distribution: "kubeadm" },
  ...{ controlPlanes: ["cp1"], workers: WORKERS, losses: [], basis: null, stages },
  rules: { maxUnavailable: 1, drainTimeoutMs: 600_000, deleteBarePods: false },
});

const upgradeOf = (name) =>
  planOf(name, "upgrade", [
    stage("stage", "Stage", ["cp1", ...WORKERS], ["fetch binaries"]),
    stage("back-up", "Back up", ["cp1"], ["snapshot etcd"]),
    stage("control-plane", "Control plane to v1.30.9", ["cp1"], ["kubeadm upgrade apply"]),
    stage("nodes", "Nodes", WORKERS, ["drain", "swap"]),
    stage("verify", "Verify", [name], ["check workloads"]),
  ]);

export const FAILURE = {
  message: "The kubelet on w1 did not become Ready within 5 min.",
  cause: { kind: "removed-kubelet-flag", summary: "The new kubelet no longer has a flag (--container-runtime)." },
  evidence: ["kubelet[912]: failed to parse kubelet flag: unknown flag: --container-runtime", "``` <!channel>"],
  fix: "Remove the flag from `/etc/default/kubelet` on the node.",
  retry: "after-fix",
  state: "The control plane is on v1.30.9. w1 is cordoned and not Ready.",
  log: "line 1\nline 2\n",
};

/** Clusters that do as the returned script says, which a test may change at any time. */
export function scriptedClusters() {
  const script = {
    findings: [
      { id: "one-member", severity: "warning", summary: "The API will be away briefly.", fix: "Add members." },
    ],
    /** Awaited by every inspection. */
    inspection: Promise.resolve(),
    /** Returns the way to let them go on. */
    holdInspections() {
      const gate = new AbortController();
      script.inspection = once(gate.signal, "abort");
      return () => gate.abort();
    },
    failAt: "",
    /** The step waits until the run is stopped, or `proceed` is called. */
    waitAt: "",
    proceed: () => {},
    /** Changes what the waiting step says. */
    report: async (_note) => {},
    unreachable: [],
  };

  async function carryOut({ plan, progress, journal, stagingOnly, stop, abort }) {
    for (const step of stepsOf(plan).filter((each) => !isDone(progress, each))) {
      if (stagingOnly && !step.id.startsWith("stage/")) break;
      const begun = { attempt: 1, startedAt: Date.now() };
      if (step.id === script.waitAt) {
        const either = AbortSignal.any([stop, abort]);
        const woken = Promise.race([
          once(either, "abort"),
          new Promise((proceed) => Object.assign(script, { proceed })),
        ]);
        script.report = (note) => journal.record(step.id, { ...begun, state: "running", note });
        await script.report("PDB shop/web allows no disruption");
        await woken;
        abort.throwIfAborted();
      }
      const state = stop.aborted ? "stopped" : step.id === script.failAt ? "failed" : "done";
      await journal.record(step.id, { ...begun, state, finishedAt: Date.now() });
      if (state === "stopped") return { result: "stopped" };
      const { id: stepId, target, title } = step;
      if (state === "failed") return { result: "failed", failure: { ...FAILURE, stepId, target, title } };
    }
    return { result: "finished" };
  }

  const openCluster = ({ name }) => {
    const inspect = () => script.inspection.then(() => ({ plan: upgradeOf(name), findings: script.findings }));
    const back = (route) => planOf(name, route, [stage("roll-back", "Roll back", ["w1"], [route])]);
    return {
      ...{ inspect, review: inspect, carryOut, close() {} },
      overview: async () => ({
        version: "v1.29.4",
        nodes: WORKERS.map((node) => ({ name: node, version: "v1.29.4", ready: node === "w1", cordoned: false })),
      }),
      release: () => planOf(name, "release", [stage("release", "Release", [name], ["unlock"])]),
      async rollbacks(_key, _history, confirmedOff) {
        await script.inspection;
        const unreachable = script.unreachable.filter((node) => !confirmedOff.includes(node));
        const restore = unreachable.length ? { refused: `${unreachable} did not answer.` } : { plan: back("restore") };
        const loses = ["3 objects written since the snapshot"];
        return [
          { route: "revert", summary: "The nodes go back.", loses: [], unreachable: [], plan: back("revert") },
          { route: "restore", summary: "etcd goes back to its snapshot.", loses, unreachable, ...restore },
        ];
      },
    };
  };
  return { script, openCluster };
}
