import type { Scene as AnyScene } from "../../rollout/scene.ts";
import type { Basis } from "../basis.ts";
import type { Remains } from "../node/remains.ts";

export type Scene = AnyScene<Basis, Remains>;

/** The run that has changed the cluster since this one, if any has. */
export const laterRun = ({ key, remains }: Scene): string | undefined =>
  [...remains.values()].find(({ rounds, lastRun }) => rounds.length && lastRun !== key)?.lastRun;
