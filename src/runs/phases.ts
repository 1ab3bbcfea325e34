import type { Lane, Stage, Step } from "../planning/plan.ts";
import { type Execution, isDone, type Progress } from "../planning/progress.ts";
import type { Extent, LaneView, PhaseView, PlanView, Standing } from "./view.ts";

const TITLES: Record<Stage["phase"], string> = {
  stage: "Stage",
  "back-up": "Back up",
  "control-plane": "Control plane",
  nodes: "Nodes",
  verify: "Verify",
  "roll-back": "Roll back",
  release: "Release",
};

function standingOf(parts: readonly Extent[], working: boolean): Standing {
  const some = (state: Standing) => parts.some((part) => part.state === state);
  if (parts.every(({ state }) => state === "done")) return "done";
  if (some("running")) return "running";
  if (some("failed")) return "failed";
  if (parts.every(({ state, total }) => state === "pending" || total === 0)) return "pending";
  return working && !some("stopped") ? "running" : "stopped";
}

function sum(parts: readonly Extent[], working: boolean): Extent {
  const state = standingOf(parts, working);
  const starts = parts.flatMap(({ startedAt }) => startedAt ?? []);
  const ends = parts.flatMap(({ finishedAt }) => finishedAt ?? []);
  return {
    state,
    done: parts.reduce((count, { done }) => count + done, 0),
    total: parts.reduce((count, { total }) => count + total, 0),
    startedAt: starts.length ? Math.min(...starts) : undefined,
    finishedAt: state === "done" && ends.length ? Math.max(...ends) : undefined,
  };
}

function stepExtent(step: Step, progress: Progress, working: boolean): Extent {
  const { state = "pending", startedAt, finishedAt } = progress.get(step.id) ?? {};
  if (isDone(progress, step)) return { state: "done", done: 1, total: 1, startedAt, finishedAt };
  return { state: state === "running" && !working ? "stopped" : state, done: 0, total: 1, startedAt };
}

function laneView({ target, steps }: Lane, stage: Stage, progress: Progress, working: boolean): LaneView {
  const extent = sum(
    steps.map((step) => stepExtent(step, progress, working)),
    working,
  );
  const next = extent.state === "pending" ? undefined : steps.find((step) => !isDone(progress, step));
  const { attempt, startedAt, note } = (next && progress.get(next.id)) ?? {};
  const notes = steps.flatMap((step) => {
    const left = progress.get(step.id)?.note;
    return left && isDone(progress, step) ? [{ title: step.title, note: left }] : [];
  });
  const current = next && { title: next.title, attempt, startedAt, note };
  return { ...extent, target, stage: stage.title, current, notes };
}

/** `working`: the plan is being carried out now. */
export function planView({ plan, progress }: Execution, working: boolean): PlanView {
  const groups: [Stage, ...Stage[]][] = [];
  for (const stage of plan.stages) {
    const last = groups.at(-1);
    if (last?.[0].phase === stage.phase) last.push(stage);
    else groups.push([stage]);
  }
  const phases = groups.map((stages): PhaseView => {
    const [{ id, phase, title }] = stages;
    const lanes = stages.flatMap((stage) => stage.lanes.map((lane) => laneView(lane, stage, progress, working)));
    const named = { id: `${plan.serial}:${id}`, phase, title: stages.length > 1 ? TITLES[phase] : title };
    return { ...sum(lanes, working), ...named, lanes };
  });
  const { serial, purpose, from, to, summary } = plan;
  return {
    ...sum(phases, working),
    serial,
    purpose,
    from,
    to,
    summary,
    phases: phases.filter(({ total }) => total > 0),
  };
}
