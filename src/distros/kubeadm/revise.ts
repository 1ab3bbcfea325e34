import type { ClusterConfig } from "../../config/config.ts";
import { type Execution, hasBegun } from "../../planning/progress.ts";
import type { Occasion } from "../driver.ts";
import { revisedRollout } from "../rollout/propose.ts";
import { type Basis, basisOf } from "./basis.ts";
import type { KubeadmFacts } from "./facts.ts";
import { plannedNode } from "./propose.ts";

/** Whether the run has changed what a node runs. */
export const hasChanged = (upgrade: Execution): boolean => hasBegun(upgrade, ["kubeadm", "swap"]);

export function revisedBasis(
  config: ClusterConfig,
  facts: KubeadmFacts,
  upgrade: Execution,
  occasion: Occasion,
): Basis {
  return revisedRollout(config, facts, basisOf(upgrade.plan), {
    upgrade,
    occasion,
    changed: hasChanged(upgrade),
    joiner: (node) => ({ ...plannedNode(config, facts, node), joinedAt: facts.configured }),
  });
}
