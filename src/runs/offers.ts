import { UpkeelError } from "../runtime/errors.ts";
import { legInHand } from "../store/course.ts";
import type { Queryable } from "../store/database.ts";
import { eventsOf } from "../store/events.ts";
import { holderOf, type Run } from "../store/runs.ts";
import type { Action } from "./view.ts";
import { headline, LABELS, nameOf, STANDINGS } from "./wording.ts";

/** The key is in it because a new database gives out the same ids again, while the old cards are still there. */
export const tokenOf = ({ key, turn }: Run): string => `${key}.${turn}`;

/** The ways out of a run that is standing still. */
function exits(run: Run): Action[] {
  const leg = legInHand(run.course);
  if (run.course.ending) return ["abandon"];
  if (leg.before && !leg.begun) return ["cancel"];
  return run.state !== "failed" && leg.serial === 0 && !run.changedCluster ? ["cancel"] : ["roll-back", "abandon"];
}

export function offeredActions(run: Run): Action[] {
  const { asking, stop } = run.course;
  const pause: Action[] = stop === "pause" ? [] : ["pause"];
  switch (run.state) {
    case "needs-approval":
      return asking?.leg.serial === 0 && run.changedCluster ? ["approve", "reject"] : ["approve", "reject", "cancel"];
    case "staging":
      return stop === "cancel" ? [] : [...pause, "cancel"];
    case "waiting":
      return ["pause", ...exits(run)];
    case "running":
    case "rolling-back":
      return pause;
    case "paused":
      return ["resume", ...exits(run)];
    case "failed":
      return ["retry", ...exits(run)];
    case "succeeded":
    case "abandoned":
      return run.changedCluster && !run.superseded ? ["roll-back"] : [];
    case "rolled-back":
      // A revert may have left the control plane where it was, and a restore can still take that back.
      return legInHand(run.course).purpose === "revert" && !run.superseded ? ["roll-back"] : [];
    default:
      return [];
  }
}

/** Refuses a click on a view that is out of date, or on an action that is not on offer. */
export async function requireOffered(db: Queryable, run: Run, action: Action, token: string): Promise<void> {
  const offered = offeredActions(run);
  if (token === tokenOf(run) && offered.includes(action)) return;
  if (action === "roll-back" && run.superseded) {
    throw new UpkeelError("stale", `A later run has changed ${run.cluster}, so run ${run.id} cannot be rolled back.`);
  }
  const last = (await eventsOf(db, run.id)).findLast(({ by }) => by);
  const why = offered.includes(action)
    ? "the run has moved on since that view of it"
    : "it does not apply to the run as it is now";
  const standing = `Run ${run.id} ${STANDINGS[run.state]}.${last ? ` The last decision: ${headline(last)}.` : ""}`;
  throw new UpkeelError("stale", `${LABELS[action]} changed nothing, because ${why}. ${standing}`, {
    fix: offered.length ? `On offer now: ${offered.map((each) => LABELS[each]).join(", ")}.` : undefined,
  });
}

export async function requireFree(db: Queryable, cluster: string): Promise<void> {
  const holder = await holderOf(db, cluster);
  if (!holder) return;
  const { id, to, state, requester, course } = holder;
  const what = course.asking?.leg.serial ? "a rollback" : `the upgrade to ${to}`;
  const who = nameOf(course.asking?.askedBy ?? requester);
  throw new UpkeelError(
    "cluster-held",
    `${cluster} is held by run ${id} (${what}, asked for by ${who}), which ${STANDINGS[state]}.`,
    {
      fix: "Wait for that run, or end it first.",
    },
  );
}
