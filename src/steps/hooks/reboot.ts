import type { Action, StepContext } from "../../engine/handler.ts";
import { exists } from "../../hosts/exists.ts";
import { MINUTE, SECOND } from "../../runtime/clock.ts";
import { sh } from "../../runtime/shell.ts";
import { NotYet } from "../../runtime/wait.ts";
import { jobAction } from "../job.ts";
import type { Site } from "../site.ts";

/** In /run, so it is there until the node has booted again. */
const marker = "/run/upkeel-reboot";

/** Bare metal can take this long to test its memory and find its disks. */
const BACK_WITHIN = 30 * MINUTE;

export function rebootAction(site: Site): Action {
  const pending = async ({ step }: StepContext): Promise<string | undefined> =>
    (await site.host(step.target).read(exists(marker))) ? "it has not gone down yet" : undefined;
  const request = jobAction(site, {
    timeoutMs: MINUTE,
    job: () => ({
      kind: "reboot",
      params: { marker },
      // Put off, so that this job's exit status is written first.
      script: sh`touch ${marker}
systemd-run --quiet --collect --on-active 2 --timer-property AccuracySec=1s systemctl reboot`,
    }),
    fault: (_, context) => pending(context),
  });
  const untilBack = (context: StepContext): Promise<void> =>
    context.wait({ what: `${context.step.target} to boot`, timeoutMs: BACK_WITHIN, everyMs: SECOND }, async () => {
      const why = await pending(context);
      return why ? new NotYet(why) : undefined;
    });
  return {
    observe: request.observe,
    async apply(context) {
      await request.apply(context);
      await untilBack(context);
    },
    patienceMs: BACK_WITHIN,
  };
}
