import { committed, optional, SIDE_BY_SIDE, stage, type Task, task } from "../../planning/build.ts";
import type { Params, Plan, Stage } from "../../planning/plan.ts";
import { SECOND } from "../../runtime/clock.ts";
import { type Basis, controlPlanesOf, type PlannedNode, workersOf } from "./basis.ts";

/** The pieces that the upgrade and its rollbacks are both made of. */

export const planOf = (
  basis: Basis,
  head: Pick<Plan, "purpose" | "serial" | "from" | "to" | "hops">,
  stages: Stage[],
): Plan => ({
  format: 1,
  ...head,
  cluster: basis.cluster,
  controlPlanes: controlPlanesOf(basis).map(({ name }) => name),
  workers: workersOf(basis).map(({ name }) => name),
  rules: basis.rules,
  losses: basis.leftOut.map((name) => `the upgrade of ${name}`),
  accepts: [],
  stages,
  basis: JSON.parse(JSON.stringify(basis)),
});

export const lockStage = (basis: Basis, phase: Stage["phase"]): Stage[] =>
  stage({ id: "lock", phase, title: "Lock the cluster", limit: 1 }, [
    [basis.cluster.name, [task("lock", "take the lock")]],
  ]);

export const holdKured = ({ kured }: Basis, hold: boolean): Task[] =>
  kured ? [task("kured", hold ? "hold off kured" : "let kured go on", { ...kured, hold })] : [];

export const quorumGate = (): Task => task("gate-quorum", "check that the others can spare it");

export const controlPlaneGate = (version: string, params: Params = {}): Task =>
  task("gate-control-plane", "wait for the control plane to hold still", { version, holdMs: 5 * SECOND, ...params });

export const nodeGate = (version: string): Task => task("gate-node", `wait for Ready on ${version}`, { version });

export const uncordon = (): Task => task("uncordon", "uncordon");

export interface KubeletChange {
  node: PlannedNode;
  /** The kubelet's, afterwards. */
  version: string;
  /** The version of the node's static pods, if it has any. */
  controlPlane: string;
  /** What needs no drain. */
  before: Task[];
  change: Task;
}

function kubeletLane(basis: Basis, { node, version, controlPlane, before, change }: KubeletChange): [string, Task[]] {
  const swap = node.controlPlane
    ? // A kubelet of another minor restarts the static pods, a few seconds after the node is Ready.
      [quorumGate(), change, nodeGate(version), controlPlaneGate(controlPlane, { holdMs: 10 * SECOND })]
    : [change, nodeGate(version)];
  if (!basis.drain) return [node.name, [...before, ...swap.slice(0, 1), ...committed(...swap.slice(1))]];
  const storage = basis.stateful ? [task("gate-storage", "wait for storage to be whole")] : [];
  const after = [uncordon(), task("gate-workloads", "wait for the moved pods")];
  return [node.name, [...before, ...storage, task("drain", "drain"), ...committed(...swap, ...after)]];
}

/**
 * A canary, the other workers, and the control-plane nodes last: a kubelet that cannot start then costs a worker and
 * not an API server, and no worker is drained while kube-proxy is still reconnecting to a restarted one.
 */
export function kubeletStages(
  basis: Basis,
  { id, phase, title }: Pick<Stage, "id" | "phase" | "title">,
  changes: readonly KubeletChange[],
): Stage[] {
  const lanes = (controlPlane: boolean) =>
    changes.filter(({ node }) => !!node.controlPlane === controlPlane).map((change) => kubeletLane(basis, change));
  const workers = lanes(false);
  const outage = { max: basis.rules.maxUnavailable, excused: basis.excused };
  // Steps are named for their node and not their stage, so they keep their progress if the canary leaves the cluster.
  const part = (name: string, shape: Omit<Stage, "id" | "phase" | "lanes">, work: [string, Task[]][]): Stage[] =>
    stage({ id, phase, ...shape }, work).map((made) => ({ ...made, id: `${id}-${name}` }));
  return [
    ...part("canary", { title: `Canary ${title}`, limit: 1, outage }, workers.slice(0, 1)),
    ...part("workers", { title: `Workers ${title}`, limit: outage.max, outage }, workers.slice(1)),
    ...part("control-planes", { title: `Control-plane kubelets ${title}`, limit: 1 }, lanes(true)),
  ];
}

/** The end of every plan: verify, if there is something to, then tidy up and let go. */
export function closing(basis: Basis, phase: Stage["phase"], verify?: Params, nodes = basis.nodes): Stage[] {
  const cluster = basis.cluster.name;
  const tidy = optional(task("tidy", "remove staged files and old backups", { keep: basis.keepBackups }));
  const letGo = [...holdKured(basis, false), task("unlock", "release the lock")].map((one) =>
    // Abandoning must end a run even with the API down. Any other plan that left the lock would block every later run.
    phase === "release" ? optional(one) : one,
  );
  return [
    ...stage({ id: "verify", phase, title: "Verify", limit: 1 }, [
      [cluster, verify ? [task("verify", "verify versions and workloads", verify)] : []],
    ]),
    ...stage(
      { id: "tidy", phase, title: "Tidy up", limit: SIDE_BY_SIDE },
      nodes.map(({ name }) => [name, committed(tidy)]),
    ),
    ...stage({ id: "unlock", phase, title: "Let go of the cluster", limit: 1 }, [[cluster, committed(...letGo)]]),
  ];
}
