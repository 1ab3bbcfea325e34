import type { Execution } from "../planning/progress.ts";
import { type Leg, legsOf } from "../store/course.ts";
import type { Queryable } from "../store/database.ts";
import { eventsOf, type Person } from "../store/events.ts";
import { readPlan } from "../store/plans.ts";
import type { Run } from "../store/runs.ts";
import { progressOf } from "../store/steps.ts";

export async function executionOf(db: Queryable, runId: number, leg: Leg): Promise<Execution> {
  const { plan } = await readPlan(db, runId, leg);
  return { plan, progress: await progressOf(db, runId, leg.serial) };
}

/** The run's plans in force, the upgrade first. */
export async function historyOf(db: Queryable, run: Run): Promise<Execution[]> {
  const history: Execution[] = [];
  for (const leg of legsOf(run.course)) history.push(await executionOf(db, run.id, leg));
  return history;
}

/** Who asked for the plan in hand, and so may not approve it. */
export async function askerInHand(db: Queryable, { id, course, requester }: Run): Promise<Person> {
  if (!course.later.length) return requester;
  return (await eventsOf(db, id)).findLast(({ kind }) => kind === "rollback-asked")?.by ?? requester;
}
