import { isMarked } from "../../../facts/node.ts";
import { minorOf, newest, oldest } from "../../../facts/version.ts";
import { laterRun } from "../../../hosts/last-run.ts";
import { stepsOf } from "../../../planning/plan.ts";
import { isDone } from "../../../planning/progress.ts";
import type { Rollback } from "../../../planning/rollback.ts";
import { counted, listed } from "../../../runtime/words.ts";
import { controlPlanesOf } from "../../rollout/basis.ts";
import { kubeletBefore, type PlannedNode } from "../basis.ts";
import { type NodeRevert, revertPlan } from "./revert-plan.ts";
import type { Scene } from "./scene.ts";

/** The skew policy's limit. kubeadm's own lower one before 1.29 holds only while upgrading. */
const SKEW = 3;

const sameMinor = (a: string | undefined, b: string | undefined): boolean =>
  a === b || (!!a && !!b && a.split(".", 2).join() === b.split(".", 2).join());

/** A control plane goes back only within one Kubernetes minor and one etcd minor. */
const controlPlaneGoesBack = ({ basis, remains }: Scene): boolean =>
  controlPlanesOf(basis).every(({ name, controlPlane }) => {
    const now = remains.get(name);
    return (
      now?.images.every((image) => sameMinor(image, controlPlane)) && sameMinor(now.etcdImage, now.etcdImageBefore)
    );
  });

/** Undefined for a node that the run has not touched, and `stuck` for one whose backups are all too old. */
function nodeRevert(
  scene: Scene,
  node: PlannedNode,
  apiServer: string,
  goesBack: boolean,
): NodeRevert | "stuck" | undefined {
  const now = scene.remains.get(node.name);
  const seen = scene.nodes?.get(node.name);
  if (!now?.rounds.length) return undefined;
  const round = now.rounds
    .toSorted()
    .find((one) => minorOf(apiServer) - minorOf(kubeletBefore(scene.basis, node, one)) <= SKEW);
  if (round === undefined) return "stuck";
  const version = kubeletBefore(scene.basis, node, round);
  const controlPlane =
    (goesBack ? node.controlPlane : undefined) ?? (now.images.length ? oldest(now.images) : apiServer);
  // With the API down, the records say whether the node was left drained.
  const inHand = seen
    ? isMarked(seen)
    : scene.records("swap", node.name).length > scene.records("uncordon", node.name).length;
  const broken = !now.kubeletRuns || !now.kubelet || seen?.ready === false;
  const swapBegan = scene.records("swap", node.name).length > 0;
  const how = (): NodeRevert["how"] | undefined => {
    if (now.kubelet !== version) return broken || inHand ? "in-place" : "drain";
    if ((swapBegan && (inHand || broken)) || (broken && now.configChanged)) return "in-place";
    return now.configChanged || inHand ? "config" : undefined;
  };
  const way = how();
  return way && { node, round, version, controlPlane, how: way };
}

export function revertRoute(scene: Scene, serial: number): Rollback {
  const { basis, remains, unreachable } = scene;
  const controlPlanes = controlPlanesOf(basis);
  const goesBack = controlPlaneGoesBack(scene);
  const apiServer = newest([basis.from, ...controlPlanes.flatMap(({ name }) => remains.get(name)?.images ?? [])]);
  const decided = basis.nodes.map((node) => nodeRevert(scene, node, apiServer, goesBack));
  const nodes = decided.filter((one) => typeof one === "object");
  const stuck = basis.nodes.filter((_, index) => decided[index] === "stuck").map(({ name }) => name);

  // The node that the run was working on goes first: it is the one that may be broken.
  const wasFailing = ({ name }: PlannedNode): number =>
    Number(
      ["kubeadm", "gate-control-plane"].some((kind) => scene.records(kind, name).some(({ state }) => state !== "done")),
    );
  const manifests = goesBack
    ? controlPlanes
        .filter(({ name }) => remains.get(name)?.manifestsChanged)
        .toSorted((a, b) => wasFailing(b) - wasFailing(a))
    : [];
  const before = new Set([basis.applied, ...controlPlanes.map(({ controlPlane }) => controlPlane)]);
  const applyOlder = manifests.length && before.size === 1 ? basis.applied : undefined;
  const swapped = nodes.filter(({ how }) => how !== "config");
  const to = nodes.length ? oldest(nodes.map(({ version }) => version)) : basis.from;

  const kubelets = swapped.length
    ? `Puts the ${to} kubelet back on ${counted(swapped.length, "node")}: ${listed(swapped.map(({ node }) => node.name))}.`
    : "Puts the kubelets' configs back. No kubelet was swapped.";
  const route = {
    route: "revert",
    summary: `${kubelets} The control plane ${manifests.length ? `goes back to ${basis.applied}` : `stays on ${apiServer}`}.`,
    loses: [],
    unreachable,
  } satisfies Partial<Rollback>;

  const later = laterRun(scene);
  const refused = [
    later && `The run ${later} has changed the cluster since.`,
    scene.history.some(
      ({ plan, progress }) => plan.purpose === "restore" && [...progress.keys()].some((id) => id.startsWith("stop/")),
    ) && "A restore has stopped the cluster, and only a restore brings it back.",
    !nodes.length &&
      !manifests.length &&
      scene.history.some(
        ({ plan, progress }) => plan.purpose === "revert" && stepsOf(plan).every((step) => isDone(progress, step)),
      ) &&
      "Nothing is left to revert.",
    unreachable.length && `No answer from ${listed(unreachable)}. Bring each back, or confirm that it is off.`,
    stuck.length && `The backed-up kubelet of ${listed(stuck)} is too old for ${apiServer}.`,
    !scene.nodes &&
      !manifests.length &&
      !swapped.some(({ node }) => node.controlPlane) &&
      "The API is down, and reverting kubelets would not bring it back.",
  ].find((reason) => typeof reason === "string");
  return refused
    ? { ...route, refused }
    : { ...route, plan: revertPlan(basis, serial, { nodes, manifests, applyOlder, to }) };
}
