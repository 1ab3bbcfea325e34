import { isInHand } from "../engine/next.ts";
import type { Failure } from "../inspect/cluster.ts";
import { type Lane, type Plan, stepsOf } from "../planning/plan.ts";
import type { Execution } from "../planning/progress.ts";
import type { Course } from "../store/course.ts";

/** Each failed step, with a mark that tells this attempt from the next. */
export const failedSteps = ({ plan, progress }: Execution) =>
  stepsOf(plan).flatMap((step) => {
    const record = progress.get(step.id);
    return record?.state === "failed" ? [{ step, note: record.note, mark: `${record.attempt} ${step.id}` }] : [];
  });

/** The plan as far as the failed stage and less its failed lanes, if another lane there is between two safe points. */
function leftInHand({ plan, progress }: Execution, stepId: string): Plan | undefined {
  const hasFailed = ({ steps }: Lane) => steps.some(({ id }) => progress.get(id)?.state === "failed");
  const index = plan.stages.findIndex(({ lanes }) => lanes.some(({ steps }) => steps.some(({ id }) => id === stepId)));
  const stage = plan.stages[index];
  const lanes = stage?.lanes.filter((lane) => !hasFailed(lane)) ?? [];
  if (!stage || !lanes.some((lane) => isInHand(lane, progress))) return undefined;
  return { ...plan, stages: [...plan.stages.slice(0, index), { ...stage, lanes }] };
}

/**
 * A step that failed just before its worker died. Carrying on would retry it, which is for a person to decide.
 * `rest` is what that worker would have brought to a safe point before it reported the failure.
 */
export function unreportedFailure(course: Course, execution: Execution): { failure: Failure; rest?: Plan } | undefined {
  const failed = failedSteps(execution).find(({ mark }) => !course.forgiven?.includes(mark));
  if (!failed || course.occasion) return undefined;
  const { id: stepId, target, title } = failed.step;
  const state = "upkeel was interrupted before it had collected the logs. The run has stopped, and holds the cluster.";
  return {
    failure: { stepId, target, title, message: failed.note ?? "", evidence: [], retry: "may-help", state, log: "" },
    rest: leftInHand(execution, stepId),
  };
}
