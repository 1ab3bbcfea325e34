import type { Action, StepContext } from "../engine/handler.ts";
import { PATIENCE } from "../engine/step.ts";
import type { Exit, Host, Job, JobName } from "../hosts/host.ts";
import { TIMED_OUT } from "../hosts/host.ts";
import { formatDuration, SECOND } from "../runtime/clock.ts";
import { UpkeelError } from "../runtime/errors.ts";
import { NotYet, type Wait } from "../runtime/wait.ts";
import type { Site } from "./site.ts";

export interface JobStep {
  timeoutMs: number;
  /** It is not safe to run twice, so only a person starts it again after it was lost. */
  once?: boolean;
  /** Sends the node what the job needs. Not called for a job that is under way. */
  prepare?(host: Host, context: StepContext): Promise<void>;
  /** What has to hold at the instant that it starts, however long ago a gate passed. */
  ready?(host: Host, context: StepContext): Promise<NotYet | undefined>;
  job(host: Host, context: StepContext): Job | Promise<Job>;
  /** What is wrong, if the job's work is not to be seen. */
  fault(host: Host, context: StepContext): Promise<string | undefined>;
}

/** A job that vanishes this often is not being lost to reboots: more likely its exit status cannot be written. */
const MOST_STARTS = 3;

export const lastLine = (output: string): string =>
  output.trimEnd().split("\n").at(-1)?.slice(0, 200) || "no output yet";

export function jobFailure(what: string, { code, output }: Exit, timeoutMs: number): UpkeelError {
  const how =
    code === TIMED_OUT
      ? `was ended after ${formatDuration(timeoutMs)}, at: ${lastLine(output)}`
      : `exited with status ${code}.`;
  return new UpkeelError("job-failed", `${what} ${how}`, { output });
}

export const outcomeUnknown = (what: string): UpkeelError =>
  new UpkeelError("outcome-unknown", `${what} began, and was cut off before it told how it ended.`, {
    fix: "See how far it got. Retry runs it again from the top.",
  });

/** A step whose change is one detached job on its node. It is done when the job succeeded and its work is to be seen. */
export function jobAction(site: Site, { timeoutMs, once, prepare, ready, job, fault }: JobStep): Action {
  const nameOf = ({ plan, step }: StepContext): JobName => ({
    run: site.key,
    name: `${plan.serial}-${step.id.replaceAll("/", "_")}`,
  });

  return {
    async observe(context) {
      const host = site.host(context.step.target);
      const status = await host.status(nameOf(context), 0);
      if (status.state !== "exited" || status.code !== 0) return new NotYet("its job has not succeeded");
      const wrong = await fault(host, context);
      return wrong === undefined ? "done" : new NotYet(wrong);
    },

    async apply(context) {
      const { step, attempt } = context;
      const host = site.host(step.target);
      const name = nameOf(context);
      const what = `"${step.title}" on ${step.target}`;
      const wait: Wait = { what, timeoutMs: timeoutMs + PATIENCE, everyMs: SECOND / 10 };
      let starts = 0;
      let prepared = false;

      const ended = await context.wait(wait, async () => {
        const status = await host.status(name, 2 * SECOND);
        if (status.state === "running") return new NotYet(lastLine(status.output));
        if (status.state === "exited" && status.attempt >= attempt) return status;
        if (status.state === "lost" && once && status.attempt >= attempt) throw outcomeUnknown(what);
        if (status.state === "lost" && starts >= MOST_STARTS) {
          throw new UpkeelError("job-lost", `${what} vanished ${starts} times without an exit status.`, {
            fix: "Look for reboots, a full disk or an out-of-memory kill on the node.",
            output: status.output,
          });
        }
        await site.guard();
        if (!prepared) await prepare?.(host, context);
        prepared = true;
        const made = await job(host, context);
        const held = await ready?.(host, context);
        if (held) return context.clock.sleep(SECOND).then(() => held);
        await site.guard();
        if ((await host.start(name, made, { attempt, epoch: site.epoch, timeoutMs })) === "busy") {
          await context.clock.sleep(SECOND);
          return new NotYet("another job is still running there");
        }
        starts += 1;
        return new NotYet("started");
      });
      if (ended.code !== 0) throw jobFailure(what, ended, timeoutMs);
    },
  };
}
