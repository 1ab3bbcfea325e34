import type { Round } from "../../planning/hops.ts";
import type { Plan, Stage } from "../../planning/plan.ts";
import type { Rollout } from "./basis.ts";
import { closing, lockStage, opening, planOf } from "./stages.ts";

/** A distribution's own stages, in the order in which they first come. */
export interface Procedure {
  staging: Stage[];
  backUps(round: number, phase: Stage["phase"]): Stage[];
  snapshot(name: string, phase: Stage["phase"]): Stage[];
  controlPlane(hop: string, round: Round): Stage[];
  nodes(round: Round): Stage[];
}

/** Nodes are backed up before each round, and the datastore before each hop. */
export function upgradeBy(basis: Rollout & { rounds: Round[] }, procedure: Procedure): Plan {
  const { staging, backUps, snapshot, controlPlane, nodes } = procedure;
  const hops = basis.rounds.flatMap((round) => round.hops);
  const versions = basis.nodes.map(({ name }) => [name, basis.to]);
  return planOf(basis, { purpose: "upgrade", serial: 0, from: basis.from, to: basis.to, hops }, [
    ...lockStage(basis, "stage"),
    ...staging,
    ...opening(basis, backUps(0, "back-up"), (name) => snapshot(name, "back-up")),
    ...basis.rounds.flatMap((round, index) => [
      ...(index > 0 ? backUps(index, "control-plane") : []),
      ...round.hops.flatMap((hop) => [
        ...(hop === hops[0] ? [] : snapshot(`to-${hop}`, "control-plane")),
        ...controlPlane(hop, round),
      ]),
      ...nodes(round),
    ]),
    ...closing(basis, "verify", { versions }),
  ]);
}
