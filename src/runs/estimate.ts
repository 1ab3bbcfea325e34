import type { Stage, Step } from "../planning/plan.ts";
import { isDone, type Progress } from "../planning/progress.ts";
import { MINUTE, SECOND } from "../runtime/clock.ts";

/** The mean time of each kind of step on one cluster. */
export type Durations = ReadonlyMap<string, number>;

/** Guesses for a cluster with no past, by a word in the step's kind. The first that matches counts. */
const USUAL: [RegExp, number][] = [
  [/^(un)?lock$|^uncordon$|^remark$|^kured$|^baseline$|^drop-|^gate-(quorum|storage|admin-conf)$/, 5 * SECOND],
  [/^drain$|^stage-(images|packages)$/, 2 * MINUTE],
  [/machine|deployment|roll-?out/, 10 * MINUTE],
  [/^kubeadm$|control-plane|upgrade|restore/, 90 * SECOND],
  [/^verify$|^gate-|hook/, MINUTE],
];
const OTHERWISE = 30 * SECOND;

const total = (values: readonly number[]): number => values.reduce((a, b) => a + b, 0);

const soakOf = ({ params }: Step): number | undefined =>
  typeof params.soakMs === "number" ? params.soakMs : undefined;

const timeOf = (step: Step, past: Durations): number =>
  soakOf(step) ?? past.get(step.kind) ?? USUAL.find(([kinds]) => kinds.test(step.kind))?.[1] ?? OTHERWISE;

/** How much of a window these steps need, one after another. A soak changes nothing, so it needs none. */
export const windowNeeded = (steps: readonly Step[], past: Durations): number =>
  total(steps.map((step) => (soakOf(step) === undefined ? timeOf(step, past) : 0)));

/** Lanes start in order, each as soon as one of `limit` places is free. */
function sideBySide(times: readonly number[], limit: number): number {
  const places = times.slice(0, limit);
  for (const time of times.slice(limit)) {
    const soonest = Math.min(...places);
    places[places.indexOf(soonest)] = soonest + time;
  }
  return Math.max(0, ...places);
}

/** How long what is left of these stages should take. */
export function estimate(stages: readonly Stage[], progress: Progress, past: Durations): number {
  const left = (steps: readonly Step[]) =>
    total(steps.map((step) => (isDone(progress, step) ? 0 : timeOf(step, past))));
  const timeOfStage = ({ lanes, limit, outage }: Stage) =>
    sideBySide(
      lanes.map(({ steps }) => left(steps)),
      Math.min(limit, outage?.max ?? limit),
    );
  return Math.round(total(stages.map(timeOfStage)));
}
