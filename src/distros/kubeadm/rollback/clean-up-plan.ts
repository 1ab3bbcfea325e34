import { stage, task } from "../../../planning/build.ts";
import type { Plan } from "../../../planning/plan.ts";
import { listed } from "../../../runtime/words.ts";
import type { Basis } from "../basis.ts";
import { HOLD } from "../node/restore.ts";
import { closing, planOf, uncordon } from "../plan-parts.ts";

import { phase, together } from "./stages.ts";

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
