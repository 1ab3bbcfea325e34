import type { Lane, Params, Stage, Step } from "./plan.ts";

/** A step before it has a place in a plan. */
export interface Task extends Omit<Step, "id" | "target"> {
  /** Tells two tasks of one kind in one lane apart. */
  tag?: string;
}

export const task = (kind: string, title: string, params: Params = {}, tag?: string): Task => ({
  kind,
  title,
  params,
  tag,
});

/** No stop may fall just before any of these. */
export const committed = (...tasks: Task[]): Task[] => tasks.map((one) => ({ ...one, committed: true }));

export const optional = (one: Task): Task => ({ ...one, optional: true });

/** How many nodes are worked on at once where nothing that runs is touched. */
export const SIDE_BY_SIDE = 32;

/** A stage with a lane for each target that has tasks; none at all if no target has. */
export function stage(
  shape: Omit<Stage, "lanes">,
  work: readonly (readonly [target: string, tasks: Task[]])[],
): Stage[] {
  const place = (target: string, { tag, ...one }: Task): Step => ({
    id: [shape.id, target, one.kind, ...(tag ? [tag] : [])].join("/"),
    target,
    ...one,
  });
  const lanes = work
    .filter(([, tasks]) => tasks.length)
    .map(([target, tasks]): Lane => ({ target, steps: tasks.map((one) => place(target, one)) }));
  return lanes.length ? [{ ...shape, lanes }] : [];
}
