import { SIDE_BY_SIDE, stage, type Task } from "../../planning/build.ts";
import type { Stage } from "../../planning/plan.ts";

export const phase = "roll-back";

type Work = readonly (readonly [string, Task[]])[];

export const together = (id: string, title: string, work: Work): Stage[] =>
  stage({ id, phase, title, limit: SIDE_BY_SIDE }, work);

export const inTurn = (id: string, title: string, work: Work): Stage[] => stage({ id, phase, title, limit: 1 }, work);
