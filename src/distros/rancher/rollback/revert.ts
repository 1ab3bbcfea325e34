import { isMarked } from "../../../facts/node.ts";
import { minorOf, newest, oldest } from "../../../facts/version.ts";
import { laterRun } from "../../../hosts/last-run.ts";
import { committed, type Task, task } from "../../../planning/build.ts";
import { type Plan, stepsOf } from "../../../planning/plan.ts";
import { isDone, upgradeIn } from "../../../planning/progress.ts";
import type { Rollback } from "../../../planning/rollback.ts";
import { counted, listed } from "../../../runtime/words.ts";
import { controlPlanesOf } from "../../rollout/basis.ts";
import { controlPlaneStage, workerStages } from "../../rollout/nodes.ts";
import { inTurn, phase, together } from "../../rollout/rollback-stages.ts";
import type { Scene as SceneOf } from "../../rollout/scene.ts";
import { closing, lockStage, planOf, uncordon } from "../../rollout/stages.ts";
import { type Basis, basisOf, type PlannedNode, swapsOf, versionBefore } from "../basis.ts";
import { isReversible } from "../etcd-path.ts";
import type { Remains } from "../node/remains.ts";
import { changeOf, chartGate, gatesOf, noteCharts, quorumGate } from "../plan-parts.ts";

export type Scene = SceneOf<Basis, Remains>;

/** The skew policy's limit. */
const SKEW = 3;

interface NodeRevert {
  node: PlannedNode;
  /** The backup that it goes back to, and the version in it. */
  round: number;
  version: string;
  /** `uncordon`: it was drained and never swapped. `in-place`: it is broken, or drained already. */
  how: "uncordon" | "in-place" | "drain";
}

/** Servers go back only within one Kubernetes minor and one etcd minor, or where the newer one never got to start. */
const serversGoBack = ({ basis, remains }: Scene): boolean =>
  controlPlanesOf(basis).every((node) => {
    const now = remains.get(node.name);
    const reached = now?.installed ? [now.installed] : swapsOf(basis, node);
    return !now || now.podsKept || reached.every((version) => isReversible(node.kubelet, version, node.etcd));
  });

/** Undefined for a node that the run has not touched, and `stuck` for one whose backups are all too old. */
function nodeRevert(scene: Scene, node: PlannedNode, apiServer: string): NodeRevert | "stuck" | undefined {
  const { basis, records } = scene;
  const [now, seen] = [scene.remains.get(node.name), scene.nodes?.get(node.name)];
  if (!now?.rounds.length) return undefined;
  const round = now.rounds
    .toSorted()
    .find((one) => minorOf(apiServer) - minorOf(versionBefore(basis, node, one)) <= SKEW);
  if (round === undefined) return "stuck";
  const version = versionBefore(basis, node, round);
  const swaps = records("swap", node.name).length;
  // With the API down, the records say whether the node was left drained.
  const inHand = seen ? isMarked(seen) : swaps > records("uncordon", node.name).length;
  const outOfService = inHand || !now.active || seen?.ready === false;
  if (now.installed !== version) return { node, round, version, how: outOfService ? "in-place" : "drain" };
  if (swaps && outOfService) return { node, round, version, how: "in-place" };
  return inHand ? { node, round, version, how: "uncordon" } : undefined;
}

/** The upgrade backwards: agents first, so that none is newer than its servers, and etcd last. */
function revertPlan(basis: Basis, serial: number, nodes: readonly NodeRevert[], to: string): Plan {
  const change = ({ round, version }: NodeRevert): Task => task("revert", `restart on ${version}`, { round, version });
  const those = (how: NodeRevert["how"], server: boolean): NodeRevert[] =>
    nodes.filter((one) => one.how === how && !!one.node.controlPlane === server);
  const drained = (server: boolean) =>
    those("drain", server).map((one) => changeOf(one.node, one.version, change(one)));
  const lastServer = those("drain", true)[0] ?? those("in-place", true).at(-1);
  const cluster = basis.cluster.name;
  const versions = nodes.map(({ node, version }) => [node.name, version]);
  return planOf(basis, { purpose: "revert", serial, from: basis.to, to, hops: [] }, [
    ...lockStage(basis, phase),
    // The API may be down until these stages are done, so the gates that need it come after them.
    ...together(
      "broken",
      "Revert the nodes in hand",
      those("in-place", false).map((one) => [one.node.name, [change(one)]]),
    ),
    ...inTurn(
      "broken-servers",
      "Revert the nodes in hand",
      those("in-place", true).map((one) => [one.node.name, [quorumGate(), ...committed(change(one))]]),
    ),
    ...together(
      "recover",
      "Return them to service",
      nodes.map(({ node, version, how }) => [
        node.name,
        how === "drain" ? [] : committed(...(how === "in-place" ? gatesOf(node, version) : []), uncordon()),
      ]),
    ),
    ...inTurn("baseline", "Note how workloads stand", [
      [cluster, [task("baseline", "note how workloads stand"), ...(lastServer ? [noteCharts()] : [])]],
    ]),
    ...workerStages(basis, { id: "agents", phase, title: "back" }, drained(false)),
    ...controlPlaneStage(basis, { id: "servers", phase, title: "Servers back" }, drained(true).toReversed()),
    ...inTurn("charts", "Wait for the charts", lastServer ? [[cluster, [chartGate(lastServer.node.name)]]] : []),
    ...closing(basis, phase, { versions }),
  ]);
}

export function revertRoute(scene: Scene, serial: number): Rollback {
  const { basis, remains, unreachable } = scene;
  const goBack = serversGoBack(scene);
  const servers = controlPlanesOf(basis);
  const apiServer = newest([
    basis.from,
    ...servers.map(({ name, kubelet }) => (goBack ? kubelet : (remains.get(name)?.installed ?? basis.to))),
  ]);
  const candidates = basis.nodes.filter(({ controlPlane }) => goBack || !controlPlane);
  const decided = candidates.map((node) => nodeRevert(scene, node, apiServer));
  const nodes = decided.filter((one) => typeof one === "object");
  const stuck = candidates.filter((_, index) => decided[index] === "stuck").map(({ name }) => name);
  const swapped = nodes.filter(({ how }) => how !== "uncordon").map(({ node }) => node);
  const to = nodes.length ? oldest(nodes.map(({ version }) => version)) : basis.from;
  const back = swapped.length
    ? `Puts ${to} back on ${counted(swapped.length, "node")}: ${listed(swapped.map(({ name }) => name))}.`
    : "No node needs its release put back.";
  const route = {
    route: "revert",
    summary: goBack ? back : `${back} The control plane stays on ${apiServer}.`,
    loses: [],
    unreachable,
  } satisfies Partial<Rollback>;

  const later = laterRun(scene);
  // A server that was deleted has left etcd. One that is only off still counts towards the quorum.
  const members = basisOf(upgradeIn(scene.history).plan).nodes.filter(
    ({ name, etcd }) => etcd && (scene.nodes?.has(name) ?? true),
  );
  const off = members.map(({ name }) => name).filter((name) => scene.confirmedOff.includes(name));
  const losesQuorum =
    off.length > 0 &&
    members.length - off.length - 1 <= members.length / 2 &&
    nodes.some(({ node, how }) => node.etcd && how === "drain");
  const wasReverted = scene.history.some(
    ({ plan, progress }) => plan.purpose === "revert" && stepsOf(plan).every((step) => isDone(progress, step)),
  );
  const refused = [
    later && `The run ${later} has changed the cluster since.`,
    basis.nodes.some(({ name }) => scene.records("stop-node", name).length) &&
      "A restore has stopped the cluster, and only a restore brings it back.",
    unreachable.length && `No answer from ${listed(unreachable)}. Bring each back, or confirm that it is off.`,
    losesQuorum &&
      `With ${listed(off)} off, etcd would lose its quorum while another server restarts. Bring it back, or delete its Node.`,
    stuck.length && `The backed-up release of ${listed(stuck)} is too old for ${apiServer}.`,
    !nodes.length &&
      !goBack &&
      `No agent is left to revert, and a server that may have run ${apiServer} goes back only by a restore.`,
    !nodes.length && wasReverted && "Nothing is left to revert.",
    !scene.nodes &&
      !swapped.some(({ controlPlane }) => controlPlane) &&
      "The API is down, and reverting agents would not bring it back.",
  ].find((reason) => typeof reason === "string");
  return refused
    ? { ...route, refused }
    : { ...route, plan: revertPlan({ ...basis, members: members.length }, serial, nodes, to) };
}
