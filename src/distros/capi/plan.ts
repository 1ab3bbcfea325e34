import { isOlder } from "../../facts/version.ts";
import { committed, optional, stage, type Task, task } from "../../planning/build.ts";
import type { Params, Plan, Stage } from "../../planning/plan.ts";
import { runHookStage } from "../../steps/hooks/planned.ts";
import { lockStage } from "../rollout/stages.ts";
import type { Basis, PlannedGroup } from "./basis.ts";

type Heading = Pick<Stage, "id" | "phase" | "title">;

/** The upgrade, in the order of https://cluster-api.sigs.k8s.io/tasks/upgrading-clusters */
export function upgradePlan(basis: Basis): Plan {
  const { cluster, from, to, route, groups, hooks } = basis;
  const hops = route.filter((version) => groups.some((one) => one.controlPlane && isOlder(one.behind, version)));
  return planOf(basis, { purpose: "upgrade", serial: 0, from, to, hops }, [
    ...lockStage(basis, "stage"),
    ...staging(basis),
    ...runHookStage(cluster.name, hooks, "beforeRun"),
    ...onCluster(basis, { id: "baseline", phase: "back-up", title: "Back up" }, [
      task("baseline", "note how workloads stand"),
    ]),
    ...route.flatMap((version) => round(basis, version)),
    ...verifying(basis, "verify"),
    ...runHookStage(cluster.name, hooks, "afterRun"),
    ...unlocking(basis, "verify"),
  ]);
}

export const staging = (basis: Basis): Stage[] =>
  onCluster(basis, { id: "dry-run", phase: "stage", title: "Try the changes" }, [
    task("capi-dry-run", "dry-run the first changes"),
  ]);

/** With a ClusterClass one change starts every group's rollout, and nothing stops between them. */
function round(basis: Basis, version: string): Stage[] {
  const behind = basis.groups.filter((group) => isOlder(group.behind, version));
  const phase = behind[0]?.controlPlane ? "control-plane" : "nodes";
  const record = { id: `record-${version}`, phase: version === basis.route[0] ? "back-up" : phase } as const;
  const raise = changing({ version }, `set the topology to ${version}`, basis.topology?.syncedBy);
  return [
    ...onCluster(basis, { ...record, title: "Record the objects" }, [
      task("capi-record", "record versions and templates"),
    ]),
    ...(basis.topology ? onCluster(basis, { id: `topology-${version}`, phase, title: `To ${version}` }, raise) : []),
    ...behind.flatMap((group) => {
      const params = { kind: group.kind, name: group.name, version };
      const heading: Heading = group.controlPlane
        ? { id: `control-plane-${version}`, phase: "control-plane", title: `Control plane to ${version}` }
        : { id: `workers-${version}-${group.name}`, phase: "nodes", title: `${group.name} to ${version}` };
      const start = group.managed ? [] : changing(params, `set it to ${version}`, group.syncedBy);
      const replaces = group.nodes.filter(([, running]) => isOlder(running, version)).map(([name]) => name);
      return rollout(heading, group, { start, params, replaces });
    }),
  ];
}

/** The diff stays in the thread as a step's remark, while the next step waits for it to arrive. */
export const changing = (params: Params, title: string, syncedBy: string | undefined): Task[] =>
  syncedBy
    ? [task("capi-diff", "commit this to Git", params), task("capi-change", `wait for ${syncedBy} to ${title}`, params)]
    : [task("capi-change", title, params)];

/** The controller picks which machine goes next, so a step is the n-th machine and not a named one. */
export function rollout(
  heading: Heading,
  { name, replicas }: Pick<PlannedGroup, "name" | "replicas">,
  { start, params, replaces }: { start: Task[]; params: Params; replaces: string[] },
): Stage[] {
  const machines = Array.from({ length: replicas }, (_, index) => index + 1).map((count) =>
    task("capi-machine", `replace machine ${count} of ${replicas}`, { ...params, count }, String(count)),
  );
  const gates = committed(
    ...machines,
    { ...task("capi-rollout", "wait for the rollout to end", params), replaces },
    task("capi-workloads", "wait for the moved pods"),
  );
  return stage({ ...heading, limit: 1 }, [[name, [...start, ...gates]]]);
}

export const onCluster = ({ cluster }: Basis, heading: Heading, tasks: Task[]): Stage[] =>
  stage({ ...heading, limit: 1 }, [[cluster.name, tasks]]);

/** No node's name is known beforehand, so their versions are left to the rollouts' gates. */
export const verifying = (basis: Basis, phase: Stage["phase"]): Stage[] =>
  onCluster(basis, { id: "verify", phase, title: "Verify" }, [task("verify", "verify workloads", { versions: [] })]);

/** Abandoning must end a run even with the API down. */
export function unlocking(basis: Basis, phase: Stage["phase"]): Stage[] {
  const unlock = task("unlock", "release the lock");
  const tasks = committed(phase === "release" ? optional(unlock) : unlock);
  return onCluster(basis, { id: "unlock", phase, title: "Let go of the cluster" }, tasks);
}

export const planOf = (
  basis: Basis,
  head: Pick<Plan, "purpose" | "serial" | "from" | "to" | "hops">,
  stages: Stage[],
): Plan => ({
  format: 1,
  ...head,
  cluster: basis.cluster,
  controlPlanes: basis.controlPlanes,
  workers: basis.workers,
  rules: basis.rules,
  losses: [],
  accepts: [],
  stages,
  basis: JSON.parse(JSON.stringify(basis)),
});
