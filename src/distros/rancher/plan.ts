import { SIDE_BY_SIDE, stage, type Task, task } from "../../planning/build.ts";
import type { Plan, Stage } from "../../planning/plan.ts";
import { controlPlanesOf, needs, workersOf } from "../rollout/basis.ts";
import { controlPlaneStage, workerStages } from "../rollout/nodes.ts";
import { upgradeBy } from "../rollout/upgrade.ts";
import { imagesFor } from "./artifacts.ts";
import {
  type Basis,
  keepersOf,
  type PlannedNode,
  stagedIn,
  stagedOf,
  swapsOf,
  versionBefore,
  watchOf,
} from "./basis.ts";
import { ETCD_NEEDED, hasEtcd36 } from "./etcd-path.ts";
import { changeOf, chartGate, noteCharts, quorumGate } from "./plan-parts.ts";

/** The first server to restart sets the charts' Jobs going, so a later drain can meet one of their pods. */
export const evictsChartJobs = ({ drain, charts }: Basis): boolean => drain && charts.length > 0;

/** The upgrade, in the order of https://docs.rke2.io/upgrades/manual */
export function upgradePlan(basis: Basis): Plan {
  const plan = upgradeBy(basis, {
    staging: stagingStage(basis),
    backUps: (round, phase) => nodeBackups(basis, round, phase),
    snapshot: (name, phase) => snapshot(basis, name, phase),
    controlPlane: (hop) => servers(basis, hop),
    nodes: (round) => agents(basis, round.kubelets),
  });
  return { ...plan, losses: [...plan.losses, ...(evictsChartJobs(basis) ? ["emptyDir of Jobs in kube-system"] : [])] };
}

export const stagingStage = (basis: Basis): Stage[] =>
  stage(
    { id: "stage", phase: "stage", title: "Stage releases and images", limit: SIDE_BY_SIDE },
    basis.nodes.map((node) => [node.name, staging(basis, node)]),
  );

function images(basis: Basis, node: PlannedNode, version: string, verb: string): Task[] {
  const kind = node.archives.length ? "stage-archives" : imagesFor(basis, node, version).length && "stage-images";
  return kind ? [task(kind, `${verb} the ${version} images`, { version }, version)] : [];
}

function staging(basis: Basis, node: PlannedNode): Task[] {
  const swaps = swapsOf(basis, node);
  // The packages that the node has now are what a rollback installs.
  const packaged = node.install === "rpm" && swaps.length ? [node.kubelet, ...swaps] : [];
  return [
    ...stagedOf(basis, node).flatMap((version) => [
      task("stage-binaries", `fetch ${version}`, { version }, version),
      ...images(basis, node, version, "load"),
    ]),
    ...packaged.map((version) => task("stage-packages", `download ${version} packages`, { version }, version)),
  ];
}

function nodeBackups(basis: Basis, round: number, phase: Stage["phase"]): Stage[] {
  const { hops = [], kubelets = basis.to } = basis.rounds[round] ?? {};
  return stage(
    { id: `back-up-${round}`, phase, title: "Back up each node", limit: SIDE_BY_SIDE },
    basis.nodes.map((node) => [
      node.name,
      [
        task("back-up", "back up config and program", { round, version: versionBefore(basis, node, round) }),
        // Days may have passed since staging, and the kubelet collects images that nothing uses.
        ...stagedIn({ hops, kubelets }, node).flatMap((version) => images(basis, node, version, "check")),
      ],
    ]),
  );
}

function snapshot(basis: Basis, name: string, phase: Stage["phase"]): Stage[] {
  const [first, second] = keepersOf(basis).map((node) => node.name);
  if (!first) return [];
  const store = basis.datastore === "sqlite" ? "SQLite" : "etcd";
  const shape = { phase, title: `Snapshot ${store}`, limit: 1 };
  return [
    ...stage({ ...shape, id: `snapshot-${name}` }, [[first, [task("snapshot", `snapshot ${store}`, { name })]]]),
    ...stage(
      { ...shape, id: `snapshot-copy-${name}` },
      second ? [[second, [task("copy-snapshot", "keep a copy of the snapshot", { name, from: first })]]] : [],
    ),
  ];
}

const swap = (version: string): Task => task("swap", `restart on ${version}`, { version });

/** A server's restart replaces its etcd, its API server and its kubelet at once, so it is drained at every hop. */
function servers(basis: Basis, version: string): Stage[] {
  const behind = controlPlanesOf(basis).filter((node) => needs(node, version));
  const last = behind.at(-1);
  if (!last) return [];
  const heading = { phase: "control-plane", title: `Servers to ${version}` } as const;
  const once = (id: string, work: Task): Stage[] =>
    stage({ ...heading, id: `${id}-${version}`, limit: 1 }, [[basis.cluster.name, [work]]]);
  const spare = quorumGate(hasEtcd36(version) ? { etcdAtLeast: ETCD_NEEDED } : {});
  return [
    ...once("note", noteCharts()),
    ...controlPlaneStage(
      basis,
      { ...heading, id: `servers-${version}` },
      behind.map((node) => changeOf(node, version, swap(version), spare)),
    ),
    ...once("charts", chartGate(last.name, watchOf(basis))),
  ];
}

const agents = (basis: Basis, version: string): Stage[] =>
  workerStages(
    basis,
    { id: `agents-${version}`, phase: "nodes", title: `to ${version}` },
    workersOf(basis)
      .filter((node) => needs(node, version))
      .map((node) => changeOf(node, version, swap(version))),
  );
