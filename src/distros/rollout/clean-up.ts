import { stage, task } from "../../planning/build.ts";
import type { Plan } from "../../planning/plan.ts";
import { type Execution, recordsIn } from "../../planning/progress.ts";
import type { Rollback } from "../../planning/rollback.ts";
import { listed } from "../../runtime/words.ts";
import type { Rollout } from "./basis.ts";
import { phase, together } from "./rollback-stages.ts";
import { closing, planOf, uncordon } from "./stages.ts";

/**
 * Undoes staging. With `purpose: "release"` it leaves cordons, which mark the nodes that an abandoned run had in hand.
 * `left` tells of nodes that an unfinished restore keeps stopped: starting them unasked could mix two clusters' data.
 */
export function cleanUpPlan(
  basis: Rollout,
  history: readonly Execution[],
  purpose: "clean-up" | "release",
  left?: string,
): Plan {
  const records = recordsIn(history);
  const locked = records("lock", basis.cluster.name).some(({ state }) => state !== "failed");
  const drained = basis.nodes.filter(({ name }) => purpose === "clean-up" && records("drain", name).length);
  const during = purpose === "release" ? "release" : phase;
  return planOf(basis, { purpose, serial: history.length, from: basis.to, to: basis.from, hops: [] }, [
    ...together(
      "uncordon",
      "Uncordon",
      drained.map(({ name }) => [name, [uncordon()]]),
    ),
    ...stage({ id: "held", phase: during, title: "What is left", limit: 1 }, [
      [basis.cluster.name, left ? [task("remark", "list the nodes that are stopped", { text: left })] : []],
    ]),
    // A run that never got the lock has put nothing on the nodes, and must not fence out the run that has it.
    ...closing(basis, during, undefined, locked ? basis.nodes : []),
  ]);
}

export const cleanUpRoute = (basis: Rollout, history: readonly Execution[]): Rollback => ({
  route: "clean-up",
  summary: "Removes what was staged. Nothing that runs was changed.",
  loses: [],
  unreachable: [],
  plan: cleanUpPlan(basis, history, "clean-up"),
});

/** For Cancel and Abandon. `hold` is the file by which a restore keeps a node's `service` from starting. */
export function releasePlan(basis: Rollout, history: readonly Execution[], service: string, hold: string): Plan {
  const records = recordsIn(history);
  const held = basis.nodes
    .map(({ name }) => name)
    .filter((name) => records("stop-node", name).length && records("start-node", name).at(-1)?.state !== "done");
  const left = `A restore was left half done. The ${service} on ${listed(held)} cannot start until it is finished by hand, or ${hold} is removed.`;
  return cleanUpPlan(basis, history, "release", held.length ? left : undefined);
}
