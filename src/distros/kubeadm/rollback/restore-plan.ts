import { committed, type Task, task } from "../../../planning/build.ts";
import type { Json, Plan, Stage } from "../../../planning/plan.ts";
import { inTurn, phase, together } from "../../rollout/rollback-stages.ts";
import { closing, lockStage, nodeGate, planOf } from "../../rollout/stages.ts";
import type { Basis, PlannedNode } from "../basis.ts";
import { controlPlaneGate } from "../plan-parts.ts";

export interface Restore {
  snapshot: string;
  /** A control-plane node that has it. */
  holder: string;
  /** How workloads stood before the upgrade. */
  baseline: Json | undefined;
}

/** `basis` has only the nodes that take part. Between stopping the first node and starting the last, no point is safe. */
export function restorePlan(basis: Basis, serial: number, { snapshot: name, holder, baseline }: Restore): Plan {
  const everyNode = (id: string, title: string, tasks: (node: PlannedNode) => Task[]): Stage[] =>
    together(
      id,
      title,
      basis.nodes.map((node) => [node.name, tasks(node)]),
    );
  const copy = task("copy-snapshot", "fetch the snapshot", { name, from: holder });
  const [stop, start] = [task("stop-node", "stop the kubelet and newer pods"), task("start-node", "start the kubelet")];
  const versions = basis.nodes.map((node) => [node.name, node.kubelet]);
  return planOf(basis, { purpose: "restore", serial, from: basis.to, to: basis.from, hops: [] }, [
    ...lockStage(basis, phase),
    ...everyNode("prepare", "Check the backups", (node) => [
      ...(node.controlPlane && node.name !== holder ? [copy] : []),
      task("prepare-restore", node.controlPlane ? "check the backup and unpack the snapshot" : "check the backup", {
        name,
      }),
    ]),
    ...everyNode("stop", "Stop the cluster", () => committed(stop)),
    ...everyNode("restore", "Restore etcd and the nodes", () =>
      committed(task("restore-node", "put the backup in place")),
    ),
    ...everyNode("start", "Start the cluster", () => committed(start)),
    ...inTurn("baseline", "Wait for the cluster", [
      [basis.cluster.name, committed(task("baseline", "recall how workloads stood", { given: baseline ?? {} }))],
    ]),
    ...everyNode("gate", "Wait for the cluster", ({ controlPlane, kubelet }) =>
      committed(...(controlPlane ? [controlPlaneGate(controlPlane)] : []), nodeGate(kubelet)),
    ),
    ...closing(basis, phase, { versions }),
  ]);
}
