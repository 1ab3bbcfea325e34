import { type Run, readRun } from "../store/runs.ts";
import { authorise, personOf } from "./access.ts";
import { moveRun } from "./apply.ts";
import { approve, expiry } from "./approval.ts";
import type { Context } from "./context.ts";
import { abandon, after, cancel, decline, type Move, nextOccasion, proceed, to } from "./life.ts";
import { requireOffered } from "./offers.ts";
import type { Acceptance, Click } from "./runs.ts";
import type { Action, Person } from "./view.ts";

type Button = Exclude<Action, "roll-back">;

export async function expireIfDue(context: Context, run: Run): Promise<boolean> {
  if (!expiry(run, context.clock.now())) return false;
  await moveRun(context, run.id, async (locked) => expiry(locked, context.clock.now()));
  return true;
}

/** The run, if this person may take this action on this view of it. */
export async function admit(context: Context, action: Action, { runId, token, actor }: Click): Promise<Run> {
  const { database } = context;
  // A request is dead after its time whether or not a worker has been there to say so.
  await expireIfDue(context, await readRun(database, runId));
  const run = await readRun(database, runId);
  await requireOffered(database, run, action, token);
  await authorise(context, run, action, actor);
  return run;
}

export async function act(context: Context, action: Button, click: Click, acceptance?: Acceptance): Promise<void> {
  // Authorising may ask Slack, so it is done before the row is held. The token proves that it still applies.
  await admit(context, action, click);
  await moveRun(context, click.runId, async (run, tx) => {
    await requireOffered(tx, run, action, click.token);
    const by = personOf(click.actor);
    return action === "approve" ? approve(context, tx, run, by, { acceptance }) : decide(context, run, action, by);
  });
}

function decide(context: Context, run: Run, action: Exclude<Button, "approve">, by: Person): Move {
  const { course, state } = run;
  const { open } = context.windowOf(run.cluster);
  switch (action) {
    case "reject":
      return after({ kind: "rejected", by }, decline(course, "rejected"));
    case "cancel":
      return after({ kind: "cancel-asked", by }, cancel(run));
    case "pause":
      return after(
        { kind: "pause-asked", by },
        state === "waiting" ? to("paused", course, { kind: "paused" }) : to(state, { ...course, stop: "pause" }),
      );
    case "resume":
      return after({ kind: "resumed", by }, proceed({ ...course, occasion: nextOccasion(run), now: by.now }, open));
    case "retry": {
      // When it was the review that failed, the same review is still due.
      const occasion = course.occasion ?? "retry";
      return after({ kind: "retried", by }, proceed({ ...course, occasion, now: by.now }, open));
    }
    case "abandon":
      return after({ kind: "abandon-asked", by }, abandon(course));
  }
}
