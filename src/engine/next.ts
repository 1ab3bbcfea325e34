import type { Company } from "../facts/company.ts";
import type { Lane, Stage, Step } from "../planning/plan.ts";
import { isDone, type Progress } from "../planning/progress.ts";

export const nextStep = (lane: Lane, progress: Progress): Step | undefined =>
  lane.steps.find((step) => !isDone(progress, step));

/** Whether a lane stands between two safe points, so that it goes on even when the run is stopping. */
export function isInHand(lane: Lane, progress: Progress): boolean {
  const step = nextStep(lane, progress);
  return !!step && (!!step.committed || progress.get(step.id)?.state === "running");
}

/** A step, and those after it that cannot be stopped before. */
export function stretchFrom({ steps }: Lane, first: Step): Step[] {
  const rest = steps.slice(steps.indexOf(first) + 1);
  const safe = rest.findIndex(({ committed }) => !committed);
  return [first, ...(safe < 0 ? rest : rest.slice(0, safe))];
}

export interface Situation {
  /** The targets of the lanes at work. */
  active: ReadonlySet<string>;
  /** The workers that are out of service, for whatever reason. */
  out: readonly string[];
}

/** Which of a stage's waiting lanes may start now. */
export function next(stage: Stage, waiting: readonly Lane[], { active, out }: Situation): Lane[] {
  const excused = new Set(stage.outage?.excused);
  const counted = new Set([...active, ...out].filter((name) => !excused.has(name)));
  const admitted: Lane[] = [];
  for (const lane of waiting) {
    if (active.size + admitted.length >= stage.limit) break;
    const free = excused.has(lane.target) || counted.has(lane.target);
    if (!free && stage.outage && counted.size >= stage.outage.max) continue;
    if (!free) counted.add(lane.target);
    admitted.push(lane);
  }
  return admitted;
}

const drainsOf = ({ steps }: Lane): Step[] => steps.filter(({ kind }) => kind === "drain");

/** As `next`, of the lanes that go well with those at work. With none at work, one always does. */
export function nextInCompany(
  stage: Stage,
  waiting: readonly Lane[],
  { active, out, progress }: { active: readonly Lane[]; out: readonly string[]; progress: Progress },
  company: Company | undefined,
): Lane[] {
  const targets = (lanes: readonly Lane[]): string[] => lanes.map(({ target }) => target);
  const situation = { active: new Set(targets(active)), out };
  const allowed = next(stage, waiting, situation);
  const [first] = allowed;
  if (!first || !company) return active.length ? [] : allowed.slice(0, 1);
  const order = [first, ...waiting.filter((lane) => lane !== first)];
  const chosen = new Set(
    company({
      active: targets(active),
      draining: targets(active.filter((lane) => drainsOf(lane).some((step) => !isDone(progress, step)))),
      waiting: targets(order),
      room: allowed.length,
      drains: stage.lanes.some((lane) => drainsOf(lane).length),
    }),
  );
  return next(
    stage,
    order.filter(({ target }) => chosen.has(target)),
    situation,
  );
}
