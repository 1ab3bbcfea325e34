import { laterRun } from "../../../hosts/last-run.ts";
import { committed, type Task, task } from "../../../planning/build.ts";
import type { Json, Plan, Stage } from "../../../planning/plan.ts";
import { upgradeIn } from "../../../planning/progress.ts";
import type { Rollback } from "../../../planning/rollback.ts";
import { formatDuration } from "../../../runtime/clock.ts";
import { listed } from "../../../runtime/words.ts";
import { controlPlanesOf } from "../../rollout/basis.ts";
import { lostSince, snapshotFor, whyNotRestore } from "../../rollout/restore.ts";
import { inTurn, phase, together } from "../../rollout/rollback-stages.ts";
import { closing, lockStage, planOf } from "../../rollout/stages.ts";
import { type Basis, basisOf, keepersOf, nodeNamed, type PlannedNode, swapsOf } from "../basis.ts";
import { isReversible } from "../etcd-path.ts";
import { sinceSnapshot } from "../node/snapshot.ts";
import { gatesOf } from "../plan-parts.ts";
import type { Scene } from "./revert.ts";

interface Restore {
  name: string;
  /** A server that has the snapshot. */
  holder: string;
  /** The server that is restored from it. Any other member joins that one afresh. */
  seed: PlannedNode;
  /** How workloads stood before the upgrade. */
  baseline: Json | undefined;
}

/**
 * In the order of https://docs.rke2.io/upgrades/roll-back. `basis` has only the nodes that take part. Between stopping
 * the first node and starting the last, no point is safe.
 */
function restorePlan(basis: Basis, serial: number, { name, holder, seed, baseline }: Restore): Plan {
  const each = (nodes: readonly PlannedNode[], tasks: (node: PlannedNode) => Task[]) =>
    nodes.map((node): [string, Task[]] => [node.name, committed(...tasks(node))]);
  const start = (node: PlannedNode): Task[] => [
    task("start-node", `start ${node.unit}`),
    ...(node.etcd ? [task("gate-member", "wait for its etcd")] : []),
  ];
  const starting = (id: string, how: typeof together, test: (node: PlannedNode) => unknown): Stage[] =>
    how(`start-${id}`, "Start the cluster", each(basis.nodes.filter(test), start));
  const copy = task("copy-snapshot", "fetch the snapshot", { name, from: holder });
  const prepare = (node: PlannedNode): Task[] =>
    node === seed
      ? [
          ...(node.name === holder ? [] : [copy]),
          task("prepare-restore", "check the backup and the snapshot", { name }),
        ]
      : [task("prepare-restore", "check the backup")];
  const putBack = (node: PlannedNode): Task[] => [
    task("restore-node", "put the backup in place", node === seed && !node.etcd ? { name } : {}),
  ];
  const reset = (): Task[] => [task("cluster-reset", "reset the cluster from the snapshot", { name })];
  const versions = basis.nodes.map((node) => [node.name, node.kubelet]);
  return planOf(basis, { purpose: "restore", serial, from: basis.to, to: basis.from, hops: [] }, [
    ...lockStage(basis, phase),
    ...together(
      "prepare",
      "Check the backups",
      basis.nodes.map((node) => [node.name, prepare(node)]),
    ),
    ...together(
      "stop",
      "Stop the cluster",
      each(basis.nodes, () => [task("stop-node", "stop the service and all pods")]),
    ),
    ...together("restore", "Restore the nodes", each(basis.nodes, putBack)),
    ...inTurn("reset", "Restore etcd", each(seed.etcd ? [seed] : [], reset)),
    ...starting("seed", together, (node) => node === seed),
    ...starting("others", together, (node) => node !== seed && !node.etcd),
    ...starting("members", inTurn, (node) => node !== seed && node.etcd),
    ...inTurn("baseline", "Wait for the cluster", [
      [basis.cluster.name, committed(task("baseline", "recall how workloads stood", { given: baseline ?? {} }))],
    ]),
    ...together(
      "gate",
      "Wait for the cluster",
      each(basis.nodes, (node) => gatesOf(node, node.kubelet)),
    ),
    ...closing(basis, phase, { versions }),
  ]);
}

/** Why an emptied member could not join: the server that it names is off, or starts only after it. */
function whyStranded({ basis, remains, history }: Scene, seed: PlannedNode | undefined): string | undefined {
  const everyNode = basisOf(upgradeIn(history).plan).nodes;
  const running = new Set([seed?.name, ...basis.nodes.filter(({ etcd }) => !etcd).map(({ name }) => name)]);
  for (const { name } of basis.nodes.filter((node) => node.etcd && node !== seed)) {
    const host = remains.get(name)?.joinsAt;
    const target = everyNode.find((one) => [one.name, one.address.host, one.internalAddress].includes(host ?? ""));
    if (target && !running.has(target.name)) {
      return `${name} joins through ${target.name}, which would not be running. Point its \`server\` at ${seed?.name} in config.yaml.`;
    }
    running.add(name);
  }
  return undefined;
}

/** Offered once a newer minor, of Kubernetes or of etcd, may have written to the store, and whenever the API is down. */
export async function restoreRoute(scene: Scene, serial: number): Promise<Rollback | undefined> {
  const { basis, remains, unreachable, nodes, history } = scene;
  const servers = controlPlanesOf(basis);
  const begun = basis.recovered || servers.some(({ name }) => scene.records("swap", name).length);
  const restoring = history.some(({ plan }) => plan.purpose === "restore");
  const oneWay = servers.some((node) =>
    swapsOf(basis, node).some((hop) => !isReversible(node.kubelet, hop, node.etcd)),
  );
  if (!begun || (nodes && !restoring && !oneWay)) return undefined;

  const keepers = keepersOf(basis);
  const snapshot = snapshotFor({ ...scene, basis: { ...basis, nodes: keepers } });
  const since =
    snapshot &&
    (await scene.hosts
      .get(snapshot.holder)
      ?.read(sinceSnapshot(scene.layout, nodeNamed(basis, snapshot.holder), snapshot.name)));
  const route = {
    route: "restore",
    summary: `Returns the datastore and every node to ${basis.from}, as they were${snapshot ? ` ${formatDuration(snapshot.ageMs)} ago` : " before the run"}.`,
    loses: since
      ? [
          ...lostSince({ ...since, bumps: true }),
          "Every older pod restarts too, so that none trusts what it has cached.",
        ]
      : [],
    unreachable,
  } satisfies Partial<Rollback>;

  // Once emptied, a member with no `server` to join would found a cluster of its own, so it has to be the seed.
  const founders = keepers.filter(({ name }) => remains.get(name)?.joinsAt === "");
  const seed = founders[0] ?? keepers.find(({ name }) => name === snapshot?.holder);
  const membersChanged = !restoring && keepers.some(({ name }) => remains.get(name)?.memberChanged);
  const refused = [
    basis.datastore === "external" && "The datastore is external, and has to be restored by hand.",
    whyNotRestore(scene, { later: laterRun(scene), quorum: false, membersChanged }),
    founders.length > 1 &&
      `${listed(founders.map(({ name }) => name))} name no \`server\` to join. Give all but one of them one in config.yaml.`,
    whyStranded(scene, seed),
    !servers.some(({ apiServer }) => apiServer) && "No server is left that runs an API server.",
  ].find((reason) => typeof reason === "string");
  if (refused || !snapshot || !seed) return { ...route, refused: refused ?? "No server has the snapshot." };
  const baseline = scene.records("baseline", basis.cluster.name)[0]?.output;
  return { ...route, plan: restorePlan(basis, serial, { ...snapshot, seed, baseline }) };
}
