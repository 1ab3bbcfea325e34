import { committed, optional, SIDE_BY_SIDE, stage, type Task, task } from "../../planning/build.ts";
import type { Params, Plan, Stage } from "../../planning/plan.ts";
import { runHookStage } from "../../steps/hooks/planned.ts";
import { controlPlanesOf, type Rollout, workersOf } from "./basis.ts";

/** How plans begin and end, whatever the distribution. */

export const planOf = (
  basis: Rollout,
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

export const lockStage = ({ cluster }: Pick<Rollout, "cluster">, phase: Stage["phase"]): Stage[] =>
  stage({ id: "lock", phase, title: "Lock the cluster", limit: 1 }, [[cluster.name, [task("lock", "take the lock")]]]);

const holdKured = ({ kured }: Rollout, hold: boolean): Task[] =>
  kured ? [task("kured", hold ? "hold off kured" : "let kured go on", { ...kured, hold })] : [];

export const nodeGate = (version: string): Task => task("gate-node", `wait for Ready on ${version}`, { version });

export const uncordon = (): Task => task("uncordon", "uncordon");

/**
 * What opens the window, and again each resume: a snapshot. How workloads stand is noted only while nothing has changed,
 * or a pause would excuse whatever the run itself had broken.
 */
export function opening(basis: Rollout, nodeBackups: Stage[], snapshot: (name: string) => Stage[]): Stage[] {
  const beginning = (name: string, first: boolean): Stage[] => {
    const baseline = name.startsWith("before") ? [task("baseline", "note how workloads stand")] : [];
    const tasks = [...baseline, ...(first ? holdKured(basis, true) : [])];
    return [
      ...stage({ id: `baseline-${name}`, phase: "back-up", title: "Back up", limit: 1 }, [[basis.cluster.name, tasks]]),
      ...(first ? nodeBackups : []),
      ...snapshot(name),
    ];
  };
  return [
    ...runHookStage(basis.cluster.name, basis.policy.hooks, "beforeRun"),
    ...["before", ...basis.snapshots].flatMap((name, index) => beginning(name, index === 0)),
    ...stage(
      { id: "adopt", phase: "back-up", title: "Return nodes that an abandoned run left", limit: SIDE_BY_SIDE },
      basis.nodes.map(({ name, adopted, kubelet }) => [name, adopted ? [nodeGate(kubelet), uncordon()] : []]),
    ),
  ];
}

/** The end of every plan: verify, if there is something to, then tidy up and let go. An upgrade's phase is `verify`. */
export function closing(basis: Rollout, phase: Stage["phase"], verify?: Params, nodes = basis.nodes): Stage[] {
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
    ...(phase === "verify" ? runHookStage(cluster, basis.policy.hooks, "afterRun") : []),
    ...stage(
      { id: "tidy", phase, title: "Tidy up", limit: SIDE_BY_SIDE },
      nodes.map(({ name }) => [name, committed(tidy)]),
    ),
    ...stage({ id: "unlock", phase, title: "Let go of the cluster", limit: 1 }, [[cluster, committed(...letGo)]]),
  ];
}

/** For `Driver.rehearsal`. */
export function rehearsalOf(basis: Rollout, staging: Stage[]): { staging: Plan; cleanUp: Plan } {
  const head = { from: basis.from, to: basis.to, hops: [] };
  const tidy = task("tidy", "remove staged files and images", { keep: basis.keepBackups, rehearsal: true });
  return {
    staging: planOf(basis, { ...head, purpose: "upgrade", serial: 0 }, staging),
    cleanUp: planOf(
      basis,
      { ...head, purpose: "clean-up", serial: 1 },
      stage(
        { id: "tidy", phase: "stage", title: "Tidy up", limit: SIDE_BY_SIDE },
        basis.nodes.map(({ name }) => [name, [optional(tidy)]]),
      ),
    ),
  };
}
