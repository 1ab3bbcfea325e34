import { type Task, task } from "../../planning/build.ts";
import type { Params } from "../../planning/plan.ts";
import { SECOND } from "../../runtime/clock.ts";
import type { NodeChange } from "../rollout/nodes.ts";
import { nodeGate } from "../rollout/stages.ts";
import type { PlannedNode } from "./basis.ts";

/** The pieces that the upgrade and its rollbacks are both made of. */

export const quorumGate = (params: Params = {}): Task =>
  task("gate-quorum", "check that the others can spare it", params);

export const noteCharts = (): Task => task("note-charts", "note the bundled charts");

/** `server` is the last one to have been changed, whose manifests the cluster then has. */
export const chartGate = (server: string, holdMs = 2 * SECOND): Task =>
  task("gate-charts", "wait for the bundled charts", { server, holdMs });

/** What sees a node through a start of its service. */
export const gatesOf = ({ controlPlane }: PlannedNode, version: string): Task[] => [
  ...(controlPlane ? [task("gate-control-plane", "wait for the server to hold still", { version })] : []),
  nodeGate(version),
];

export const changeOf = (node: PlannedNode, version: string, change: Task, spare = quorumGate()): NodeChange => ({
  node,
  before: [],
  spare: node.controlPlane ? spare : undefined,
  change: [change, ...gatesOf(node, version)],
});
