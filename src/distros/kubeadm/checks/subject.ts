import type { Clock } from "../../../runtime/clock.ts";
import type { Reached as AnyReached, RolloutSubject } from "../../rollout/subject.ts";
import type { Basis } from "../basis.ts";
import type { KubeadmFacts } from "../facts.ts";
import type { Machine } from "../node/machine.ts";

export type Reached = AnyReached<Basis, Machine>;

/** What kubeadm's own checks are given. */
export interface Subject extends RolloutSubject {
  facts: KubeadmFacts;
  basis: Basis;
  /** Whether staging has been done. */
  staged: boolean;
  /** Whether images come from archives beside the bot. */
  airGapped: boolean;
  reached: Reached[];
  clock: Clock;
}
