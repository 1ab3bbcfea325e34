import { planHash } from "../planning/plan.ts";
import { legInHand } from "../store/course.ts";
import type { Queryable } from "../store/database.ts";
import { readPlan } from "../store/plans.ts";
import { UNDER_WAY } from "../store/run-state.ts";
import { lockRun, type Run, updateRun } from "../store/runs.ts";
import type { Context } from "./context.ts";
import type { Move } from "./life.ts";
import { record } from "./recording.ts";

/** Pause means the same all the way from staging to running, so a click on a card that lags behind still counts. */
function meaningOf({ state, course }: Pick<Run, "state" | "course">): string {
  const stop = course.stop === "window" ? undefined : course.stop;
  return [UNDER_WAY.includes(state) || state, stop, course.round, course.later.length].join();
}

/** Writes a move and its events. The caller holds the run's row. */
export async function applyMove(context: Context, tx: Queryable, run: Run, move: Move): Promise<Run> {
  const { state, course, events, ends } = move;
  const now = context.clock.now();
  const turn = run.turn + (meaningOf(run) === meaningOf(move) ? 0 : 1);
  const moved = await updateRun(tx, { ...run, state, course, turn, finishedAt: ends ? now : run.finishedAt });
  if (!events.length) return moved;
  // The answer to a request is about the plan that was asked for, which a refusal leaves out of the course.
  const { plan } = await readPlan(tx, run.id, (course.asking ?? run.course.asking)?.leg ?? legInHand(course));
  const subject = { kind: "run", id: run.id, serial: legInHand(course).serial } as const;
  const title = `Run ${run.id} on ${run.cluster}`;
  await record(context, tx, { subject, clusters: [run.cluster], title, planHash: planHash(plan) }, events);
  return moved;
}

/** Decides on the run as it is while nobody else can change it. */
export async function moveRun(
  context: Context,
  runId: number,
  decide: (run: Run, tx: Queryable) => Promise<Move | undefined>,
): Promise<void> {
  const moved = await context.database.transaction(async (tx) => {
    const run = await lockRun(tx, runId);
    const move = await decide(run, tx);
    return move && applyMove(context, tx, run, move);
  });
  if (moved) announce(context, moved);
}

export function announce(context: Context, { id, cluster, state }: Run): void {
  context.log.info({ run: id, cluster, state }, "run changed");
  context.changed(id);
}
