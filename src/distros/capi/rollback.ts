import { z } from "zod";
import type { CapiConfig } from "../../config/capi.ts";
import { isOlder, oldest } from "../../facts/version.ts";
import type { KubeApi } from "../../kube/api.ts";
import { listNodes } from "../../kube/nodes.ts";
import { optional, task } from "../../planning/build.ts";
import { withinSkew } from "../../planning/hops.ts";
import { type Plan, stepsOf } from "../../planning/plan.ts";
import { type Execution, upgradeIn } from "../../planning/progress.ts";
import type { Rollback } from "../../planning/rollback.ts";
import { isTransient } from "../../runtime/errors.ts";
import { listed } from "../../runtime/words.ts";
import { phase } from "../rollout/rollback-stages.ts";
import { lockStage } from "../rollout/stages.ts";
import { type Basis, basisOf, type Standing, standingSchema } from "./basis.ts";
import { deferWorkers, syncedBy } from "./changes.ts";
import { dataOn } from "./checks/losses.ts";
import { type Group, nameOf } from "./groups.ts";
import type { Managed, Management } from "./management.ts";
import { head } from "./objects.ts";
import { changing, onCluster, planOf, rollout, unlocking, verifying } from "./plan.ts";

const backwards = ({ from, to }: Basis, serial: number) => ({ serial, from: to, to: from, hops: [] });

export const hasBegun = ({ plan, progress }: Execution): boolean =>
  !!basisOf(plan).recovered ||
  stepsOf(plan).some(({ id, kind }) => ["capi-diff", "capi-change"].includes(kind) && progress.has(id));

export function releasePlan(upgrade: Execution, serial: number): Plan {
  const basis = basisOf(upgrade.plan);
  const left = hasBegun(upgrade) ? [optional(task("capi-leftovers", "list the rollouts that go on"))] : [];
  return planOf(basis, { purpose: "release", ...backwards(basis, serial) }, [
    ...onCluster(basis, { id: "left", phase: "release", title: "What is left" }, left),
    ...unlocking(basis, "release"),
  ]);
}

export const cleanUpRoute = (basis: Basis, serial: number): Rollback => ({
  route: "clean-up",
  summary: "Lets go of the cluster. Nothing was changed.",
  loses: [],
  unreachable: [],
  plan: planOf(basis, { purpose: "clean-up", ...backwards(basis, serial) }, unlocking(basis, phase)),
});

/** How the groups stood before each version of the route, the latest first. A commit may have come before any record. */
function recordsOf({ plan, progress }: Execution): Standing[][] {
  const { recovered = [], groups } = basisOf(plan);
  const outputs = stepsOf(plan).flatMap(({ id, kind }) => (kind === "capi-record" ? [progress.get(id)?.output] : []));
  return [groups, recovered, ...outputs.map((output) => z.array(standingSchema).parse(output ?? []))].reverse();
}

interface Reversal {
  group: Group;
  before: Standing;
}

const nodesAhead = ({ group, before }: Reversal): string[] =>
  group.machines.flatMap(({ version, node }) => (node && isOlder(before.version, version) ? node : []));

/** The workers go back one version of the route: the last that any of them has set out for. */
function reversals({ deployments }: Managed, upgrade: Execution): Reversal[] {
  const movedSince = (record: Standing[]): Reversal[] =>
    deployments.flatMap((group) => {
      const before = record.find((one) => nameOf(one) === nameOf(group));
      const moved = before && [group, ...group.machines].some(({ version }) => isOlder(before.version, version));
      return moved ? { group, before: standingSchema.parse(before) } : [];
    });
  return (
    recordsOf(upgrade)
      .map(movedSince)
      .find(({ length }) => length) ?? []
  );
}

/** Why a group cannot go back. A ClusterClass's controller deletes a template along with its last machine. */
async function obstacle(management: Management, { controlPlane }: Managed, one: Reversal, rolling: boolean) {
  const { group, before } = one;
  if (rolling && nodesAhead(one).length) return "Cluster API makes no worker while the control plane is being replaced";
  if (!withinSkew(before.version, controlPlane.version)) return `${before.version} is too far behind the control plane`;
  const bootstrap = group.bootstrap && before.bootstrap ? [{ ...group.bootstrap, name: before.bootstrap }] : [];
  for (const template of [{ ...group.template, name: before.template }, ...bootstrap]) {
    if (!(await management.find(template, head))) return `its earlier ${nameOf(template)} is gone`;
  }
  return undefined;
}

/** A revert deletes the new machines, with whatever has been written to their disks since. */
async function lostWith(api: KubeApi, doomed: readonly string[]): Promise<string[]> {
  if (!doomed.length) return [];
  try {
    const nodes = (await listNodes(api)).filter(({ name }) => doomed.includes(name));
    const { local, replicating } = await dataOn(api, nodes);
    return [
      ...local.map(({ text }) => `The data of ${text}, which is deleted with its machine.`),
      ...replicating.map((name) => `Any data whose only ${name} copies are on ${listed(doomed)}.`),
    ];
  } catch (error) {
    if (!isTransient(error)) throw error;
    return [`Any data on the disks of ${listed(doomed)}. The API does not answer, so what is there is unknown.`];
  }
}

/** The control plane never goes back: Cluster API would put older members on newer etcd data, with no snapshot. */
export async function revertRoute(
  { management, api, capi }: { management: Management; api: KubeApi; capi: CapiConfig },
  managed: Managed,
  history: readonly Execution[],
): Promise<Rollback> {
  const [upgrade, serial] = [upgradeIn(history), history.length];
  const basis = basisOf(upgrade.plan);
  const { cluster, controlPlane, deployments } = managed;
  const level = cluster.topology?.version ?? controlPlane.version;
  const rolling = [controlPlane, ...controlPlane.machines].some(({ version }) => isOlder(version, level));
  const moved = reversals(managed, upgrade);
  const obstacles = await Promise.all(moved.map((one) => obstacle(management, managed, one, rolling)));
  const back = moved.filter((_, index) => !obstacles[index]);
  const stuck = moved.flatMap(({ group }, at) =>
    obstacles[at] ? `${group.name} cannot go back: ${obstacles[at]}.` : [],
  );
  const entries = deployments.flatMap((group) => {
    const stays = isOlder(group.version, level) || back.some((one) => one.group === group);
    return group.managed && stays ? (group.entry ?? []) : [];
  });
  const defers = deferWorkers(managed, entries, capi).length > 0;
  const summary = [
    ...back.map(({ group, before }) => `Replaces the machines of ${group.name} with ones on ${before.version}.`),
    ...stuck,
    rolling ? `The control plane goes on to ${level}.` : `The control plane stays on ${level}.`,
    ...(defers ? [`The topology defers ${listed(entries)} until the next upgrade.`] : []),
    ...(back.length
      ? ["Until the next upgrade, Cluster API skips its checks that new workers match the control plane."]
      : []),
  ].join(" ");
  const route = { route: "revert" as const, summary, loses: [], unreachable: [] };
  if (!back.length && !defers) {
    if (stuck.length) return { ...route, refused: stuck.join(" ") };
    const untouched = basis.groups.some((one) => one.controlPlane && one.version === level) && !rolling;
    if (untouched) return cleanUpRoute(basis, serial);
    return { ...route, refused: "No worker is ahead of where it was, and a control plane cannot be taken back." };
  }

  const deferring = changing({ entries }, "defer the workers' upgrade", syncedBy(cluster, capi));
  const to = oldest([basis.to, ...back.map(({ before }) => before.version), ...deployments.map((one) => one.version)]);
  const given = stepsOf(upgrade.plan).flatMap(({ id, kind }) =>
    kind === "baseline" ? (upgrade.progress.get(id)?.output ?? []) : [],
  );
  const plan = planOf(basis, { purpose: "revert", ...backwards(basis, serial), to }, [
    ...lockStage(basis, phase),
    ...onCluster(basis, { id: "defer", phase, title: "Hold the workers" }, [
      task("baseline", "note how workloads stood", given[0] ? { given: given[0] } : {}),
      ...(defers ? deferring : []),
    ]),
    ...back.flatMap(({ group, before }) =>
      rollout({ id: `revert-${group.name}`, phase, title: `${group.name} back to ${before.version}` }, group, {
        start: changing({ ...before }, `set it back to ${before.version}`, syncedBy(group, capi)),
        params: { kind: group.kind, name: group.name, version: before.version },
        replaces: nodesAhead({ group, before }),
      }),
    ),
    ...(back.length ? verifying(basis, phase) : []),
    ...unlocking(basis, phase),
  ]);
  return { ...route, loses: await lostWith(api, back.flatMap(nodesAhead)), plan };
}
