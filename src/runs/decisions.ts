import { legInHand } from "../store/course.ts";
import type { NewEvent } from "../store/events.ts";
import { type Run, readRun } from "../store/runs.ts";
import { authorise, personOf, reasonIn } from "./access.ts";
import { moveRun } from "./apply.ts";
import { approve, expiry, lapsedIn } from "./approval.ts";
import type { Context } from "./context.ts";
import { abandon, after, cancel, decline, type Move, nextOccasion, pause, proceed, sayYes } from "./life.ts";
import { requireOffered } from "./offers.ts";
import type { Acceptance, Click } from "./runs.ts";
import type { Action, Person, RunEvent } from "./view.ts";
import { describeFreeze } from "./wording.ts";

type Button = Exclude<Action, "roll-back">;

async function expireIfDue(context: Context, run: Run): Promise<void> {
  if (!expiry(run, context.clock.now())) return;
  await moveRun(context, run.id, async (locked) => expiry(locked, context.clock.now()));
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
  const reason = reasonIn(click.reason);
  // Authorising may ask Slack, so it is done before the row is held. The token proves that it still applies.
  const seen = await admit(context, action, click);
  const lapsed = action === "approve" ? await lapsedIn(context, seen) : [];
  const by = await personOf(context, click.actor);
  await moveRun(context, click.runId, async (run, tx) => {
    await requireOffered(tx, run, action, click.token);
    if (action === "approve") return approve(context, tx, run, by, { acceptance, reason, lapsed });
    const [kind, move] = decide(context, run, action, by);
    const { overrode, detail } = overrideIn(context, run, action, move);
    return after({ kind, by, text: [reason, detail].filter(Boolean).join("\n"), reason, overrode }, move);
  });
}

/** What a decision sets aside, for the audit. */
function overrideIn(
  context: Context,
  run: Run,
  action: Button,
  { state }: Move,
): Pick<NewEvent, "overrode"> & { detail?: string } {
  const { unsoaked } = legInHand(run.course).decision ?? {};
  if (action === "resume" && unsoaked) return { overrode: "soak", detail: unsoaked };
  const { freeze } = context.outlookOf(run).window;
  const works = action === "retry" && (state === "running" || state === "rolling-back");
  return works && freeze ? { overrode: "freeze", detail: `During ${describeFreeze(freeze)}` } : {};
}

function decide(context: Context, run: Run, action: Exclude<Button, "approve">, by: Person): [RunEvent["kind"], Move] {
  const { course } = run;
  const outlook = context.outlookOf(run);
  const { window } = outlook;
  switch (action) {
    case "reject":
      return ["rejected", decline(course, "rejected")];
    case "cancel":
      return ["cancel-asked", cancel(run)];
    case "pause":
      return ["pause-asked", pause(run)];
    case "resume":
      return ["resumed", proceed({ ...sayYes(course, outlook), occasion: nextOccasion(run), now: by.now }, window)];
    case "retry":
      // When it was the review that failed, the same review is still due.
      return ["retried", proceed({ ...course, occasion: course.occasion ?? "retry", now: by.now }, window)];
    case "abandon":
      return ["abandon-asked", abandon(course)];
  }
}
