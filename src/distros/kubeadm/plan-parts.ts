import { type Task, task } from "../../planning/build.ts";
import type { Params, Stage } from "../../planning/plan.ts";
import { SECOND } from "../../runtime/clock.ts";
import { controlPlaneStage, type NodeChange, workerStages } from "../rollout/nodes.ts";
import { nodeGate } from "../rollout/stages.ts";
import type { Basis, PlannedNode } from "./basis.ts";

/** The pieces that the upgrade and its rollbacks are both made of. */

export const quorumGate = (): Task => task("gate-quorum", "check that the others can spare it");

export const controlPlaneGate = (version: string, params: Params = {}): Task =>
  task("gate-control-plane", "wait for the control plane to hold still", { version, holdMs: 5 * SECOND, ...params });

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

function turnOf({ node, version, controlPlane, before, change }: KubeletChange): NodeChange {
  if (!node.controlPlane) return { node, before, change: [change, nodeGate(version)] };
  // A kubelet of another minor restarts the static pods, a few seconds after the node is Ready.
  const settled = controlPlaneGate(controlPlane, { holdMs: 10 * SECOND });
  return { node, before, spare: quorumGate(), change: [change, nodeGate(version), settled] };
}

/**
 * A canary, the other workers, and the control-plane nodes last: a kubelet that cannot start then costs a worker and
 * not an API server, and no worker is drained while kube-proxy is still reconnecting to a restarted one.
 */
export function kubeletStages(
  basis: Basis,
  heading: Pick<Stage, "id" | "phase" | "title">,
  changes: readonly KubeletChange[],
): Stage[] {
  const turns = (controlPlane: boolean) =>
    changes.filter(({ node }) => !!node.controlPlane === controlPlane).map(turnOf);
  return [
    ...workerStages(basis, heading, turns(false)),
    ...controlPlaneStage(basis, { ...heading, title: `Control-plane kubelets ${heading.title}` }, turns(true)),
  ];
}
