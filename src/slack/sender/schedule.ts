import { WebAPIRateLimitedError } from "@slack/web-api";
import { type Clock, SECOND } from "../../runtime/clock.ts";
import { refusalOf } from "../client.ts";
import { createPace, type Rate } from "./pace.ts";
import { RANKS, type Task } from "./tasks.ts";

// https://docs.slack.dev/apis/web-api/rate-limits gives the rates. It allows bursts, but does not say how long.
const RATES: Record<Task["kind"], Rate> = {
  post: { everyMs: 1.05 * SECOND, burst: 4 },
  edit: { everyMs: 1.25 * SECOND, burst: 25 },
  find: { everyMs: 1.5 * SECOND, burst: 10 },
  upload: { everyMs: SECOND, burst: 10 },
};
/** Progress leaves the rest of the burst to edits that matter more. */
const PROGRESS_RATE: Rate = { ...RATES.edit, burst: 10 };
/** When more threads wait to post than the burst would serve, it is kept for one that needs a person. */
const QUEUE_RATE: Rate = { ...RATES.post, burst: 1 };
const PROGRESS_EVERY = 2 * SECOND;

const budgetOf = ({ kind, thread }: Task) => (kind === "post" ? `posts in ${thread.run.channel}` : `${kind}s`);
const messageOf = ({ thread, message }: Task) => `${thread.runId} ${message.key}`;
const attemptOf = (task: Task) => `${task.kind} ${messageOf(task)}`;

/** Decides which task goes next and when, within Slack's rate limits. */
export function createSchedule(clock: Clock) {
  const pace = createPace(clock);
  const errors = new Map<string, number>();
  const errorsOf = (task: Task) => errors.get(attemptOf(task)) ?? 0;
  let turn = 0;
  let isQueue = false;

  function readyAt(task: Task): number {
    const isProgress = task.rank === RANKS.progress;
    const rate = isQueue && task.kind === "post" && task.rank > RANKS.alert ? QUEUE_RATE : RATES[task.kind];
    return Math.max(
      pace.affordableAt(budgetOf(task), isProgress ? PROGRESS_RATE : rate),
      pace.heldUntil(task.kind),
      pace.heldUntil(attemptOf(task)),
      isProgress ? pace.heldUntil(messageOf(task)) : 0,
    );
  }

  return {
    pace,
    /** The task to do now, or else the time at which the first is due. */
    next(tasks: readonly Task[]): Task | number {
      pace.prune();
      isQueue = tasks.filter(({ kind }) => kind === "post").length > RATES.post.burst;
      const ready = tasks.filter((task) => readyAt(task) <= clock.now());
      const best = ready.reduce((rank, task) => Math.min(rank, task.rank), RANKS.progress);
      const equals = ready.filter(({ rank }) => rank === best);
      // Progress is never finished with, so its messages take turns.
      const task = equals[best === RANKS.progress && equals.length > 0 ? turn++ % equals.length : 0];
      if (!task) return tasks.reduce((soonest, each) => Math.min(soonest, readyAt(each)), Number.POSITIVE_INFINITY);
      pace.spend(budgetOf(task), RATES[task.kind]);
      pace.hold(messageOf(task), PROGRESS_EVERY);
      return task;
    },
    /** The last sender may have used up the burst of posts, so it is left to build up again. */
    takeOver: () => pace.hold("post", RATES.post.burst * RATES.post.everyMs),
    succeeded(task: Task): void {
      pace.succeeded(attemptOf(task));
      errors.delete(attemptOf(task));
    },
    isRepeat: (task: Task) => pace.failures(attemptOf(task)) > 0,
    /** How many times in a row the task has ended with no clear answer from Slack. */
    errors: errorsOf,
    failed(task: Task, error: unknown): void {
      if (error instanceof WebAPIRateLimitedError) {
        pace.hold(task.kind, Math.max(error.retryAfter, 1) * SECOND);
        return;
      }
      if (!refusalOf(error)) errors.set(attemptOf(task), errorsOf(task) + 1);
      pace.backOff(attemptOf(task));
      // A post that timed out may still be on its way, so it is not looked for at once.
      pace.hold(attemptOf({ ...task, kind: "find" }), pace.heldUntil(attemptOf(task)) - clock.now());
    },
  };
}
