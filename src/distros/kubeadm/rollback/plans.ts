import { committed, SIDE_BY_SIDE, stage, type Task, task } from "../../../planning/build.ts";
import type { Json, Plan, Stage } from "../../../planning/plan.ts";
import { listed } from "../../../runtime/words.ts";
import { type Basis, controlPlanesOf, type PlannedNode } from "../basis.ts";
import { HOLD } from "../node/restore.ts";
import {
  closing,
  controlPlaneGate,
  kubeletStages,
  lockStage,
  nodeGate,
  planOf,
  quorumGate,
  uncordon,
} from "../plan-parts.ts";

const phase = "roll-back";

type Work = readonly (readonly [string, Task[]])[];

const together = (id: string, title: string, work: Work): Stage[] =>
  stage({ id, phase, title, limit: SIDE_BY_SIDE }, work);

const inTurn = (id: string, title: string, work: Work): Stage[] => stage({ id, phase, title, limit: 1 }, work);

export interface Leftovers {
  locked: boolean;
  /** The nodes to uncordon. */
  drained: readonly string[];
  /** Those whose kubelet an unfinished restore keeps from starting. Starting it unasked could mix two clusters' data. */
  held: readonly string[];
}

/** Undoes staging. With `purpose: "release"` it leaves cordons, which mark the nodes that an abandoned run had in hand. */
export function cleanUpPlan(
  basis: Basis,
  serial: number,
  purpose: "clean-up" | "release",
  { locked, drained, held }: Leftovers,
): Plan {
  const during = purpose === "release" ? "release" : phase;
  return planOf(basis, { purpose, serial, from: basis.to, to: basis.from, hops: [] }, [
    ...together(
      "uncordon",
      "Uncordon",
      drained.map((name) => [name, [uncordon()]]),
    ),
    ...stage({ id: "held", phase: during, title: "What is left", limit: 1 }, [
      [
        basis.cluster.name,
        held.length
          ? [
              task("remark", "list the nodes that are stopped", {
                text: `A restore was left half done. The kubelet on ${listed(held)} cannot start until it is finished by hand, or ${HOLD} is removed.`,
              }),
            ]
          : [],
      ],
    ]),
    // A run that never got the lock has put nothing on the nodes, and must not fence out the run that has it.
    ...closing(basis, during, undefined, locked ? basis.nodes : []),
  ]);
}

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
