import { committed, type Task, task } from "../../../planning/build.ts";
import type { Plan } from "../../../planning/plan.ts";
import { controlPlanesOf } from "../../rollout/basis.ts";
import { inTurn, phase, together } from "../../rollout/rollback-stages.ts";
import { closing, lockStage, nodeGate, planOf, uncordon } from "../../rollout/stages.ts";
import type { Basis, PlannedNode } from "../basis.ts";
import { controlPlaneGate, kubeletStages, quorumGate } from "../plan-parts.ts";

export interface NodeRevert {
  node: PlannedNode;
  /** The backup that it goes back to, and the kubelet in it. */
  round: number;
  version: string;
  /** `config`: its kubelet was never swapped. `in-place`: it is broken, or drained already. */
  how: "config" | "in-place" | "drain";
  /** The version of its static pods, once they are back if they go back. */
  controlPlane: string;
}

export interface Revert {
  nodes: NodeRevert[];
  /** The control-plane nodes whose manifests go back. */
  manifests: PlannedNode[];
  /** Whether the cluster's ConfigMaps and add-ons go back too, to this version. */
  applyOlder?: string;
  to: string;
}

export function revertPlan(basis: Basis, serial: number, { nodes, manifests, applyOlder, to }: Revert): Plan {
  const change = ({ round, version }: NodeRevert): Task =>
    task("revert", `put the ${version} kubelet back`, { round, version });
  const those = (how: NodeRevert["how"]): NodeRevert[] => nodes.filter((one) => one.how === how);
  const [first] = controlPlanesOf(basis);
  const versions = nodes.map(({ node, version }) => [node.name, version]);
  return planOf(basis, { purpose: "revert", serial, from: basis.to, to, hops: [] }, [
    ...lockStage(basis, phase),
    // The API may be down until these stages are done, so the gates that need it come after them.
    ...together(
      "broken",
      "Revert the nodes in hand",
      those("in-place").map((one) => [one.node.name, one.node.controlPlane ? [] : [change(one)]]),
    ),
    ...inTurn(
      "broken-control-planes",
      "Revert the nodes in hand",
      those("in-place").map((one) => [
        one.node.name,
        one.node.controlPlane ? [quorumGate(), ...committed(change(one))] : [],
      ]),
    ),
    ...inTurn(
      "manifests",
      "Revert the control plane",
      manifests.map(({ name, controlPlane = to }) => [
        name,
        [
          quorumGate(),
          ...committed(
            task("revert-manifests", `put the ${controlPlane} manifests back`),
            controlPlaneGate(controlPlane),
          ),
        ],
      ]),
    ),
    ...together(
      "recover",
      "Return them to service",
      those("in-place").map(({ node, version, controlPlane }) => [
        node.name,
        committed(nodeGate(version), ...(node.controlPlane ? [controlPlaneGate(controlPlane)] : []), uncordon()),
      ]),
    ),
    ...together(
      "configs",
      "Revert kubelet configs",
      those("config").map(({ node, round }) => [
        node.name,
        [task("revert", "put the kubelet's config back", { round }), uncordon()],
      ]),
    ),
    ...inTurn("baseline", "Note how workloads stand", [
      [basis.cluster.name, [task("baseline", "note how workloads stand")]],
    ]),
    ...kubeletStages(
      basis,
      { id: "kubelets", phase, title: "back" },
      those("drain").map((one) => ({ ...one, before: [], change: change(one) })),
    ),
    ...(applyOlder && first
      ? [
          ...inTurn("coredns", "Revert ConfigMaps and add-ons", [
            [
              basis.cluster.name,
              basis.coreDns ? [task("revert-coredns", "put CoreDNS's image back", { image: basis.coreDns })] : [],
            ],
          ]),
          ...inTurn("apply", "Revert ConfigMaps and add-ons", [
            [
              first.name,
              [
                quorumGate(),
                ...committed(
                  task("kubeadm", `kubeadm upgrade apply ${applyOlder}`, {
                    version: applyOlder,
                    command: "apply-older",
                  }),
                  controlPlaneGate(applyOlder),
                ),
              ],
            ],
          ]),
          ...inTurn("addons", "Revert ConfigMaps and add-ons", [
            [basis.cluster.name, [task("gate-addons", "wait for kube-proxy and CoreDNS", { version: applyOlder })]],
          ]),
        ]
      : []),
    ...closing(basis, phase, { versions }),
  ]);
}
