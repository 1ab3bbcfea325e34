import type { KubeApi } from "../../../kube/api.ts";
import type { Reached as ReachedOf } from "../../rollout/subject.ts";
import type { Basis } from "../basis.ts";
import type { Machine } from "../node/machine.ts";
import type { RancherFacts } from "../propose.ts";

export type Reached = ReachedOf<Basis, Machine>;

/** What the checks of RKE2 and k3s are given. */
export interface Subject {
  facts: RancherFacts;
  basis: Basis;
  /** The hops that the servers have yet to finish. */
  hops: string[];
  /** Whether staging has been done. */
  staged: boolean;
  reached: Reached[];
  api: KubeApi;
}
