import { z } from "zod";
import type { Gate, StepContext } from "../engine/handler.ts";
import { listPods } from "../kube/pods.ts";
import { formatDuration, MINUTE, SECOND } from "../runtime/clock.ts";
import { UpkeelError } from "../runtime/errors.ts";
import { NotYet } from "../runtime/wait.ts";
import { listed } from "../runtime/words.ts";
import { baselineOf } from "./baseline.ts";
import { nodeOf } from "./cordon.ts";
import type { Site } from "./site.ts";
import { describePod, isFlapping, newlyBrokenDaemons, wasHealthy } from "./workloads.ts";

/** A pod that is being rolled out is not ready for a while, and that is no fault of the node. */
const TOLERATED = 5 * MINUTE;

const begun = z.object({ attempt: z.number(), at: z.number() });

async function watch(site: Site, context: StepContext, soakMs: number): Promise<void> {
  const { step, clock, attempt, stop } = context;
  const before = begun.safeParse(context.kept).data;
  const at = before?.attempt === attempt ? before.at : clock.now();
  await context.keep({ attempt, at });
  let unwellSince: number | undefined;

  async function trouble(): Promise<string | undefined> {
    const [node, pods] = await Promise.all([nodeOf(site, context), listPods(site.api, step.target)]);
    if (!node.ready) return node.troubles.join("; ") || "it is not Ready";
    const crashing = pods.filter((pod) => wasHealthy(baselineOf(context), pod) && isFlapping(context, pod));
    return crashing.length ? listed(crashing.map(describePod), 3) : (await newlyBrokenDaemons(site, context))?.why;
  }

  const wait = { what: `${step.target} to prove itself`, timeoutMs: soakMs + 2 * TOLERATED, everyMs: 5 * SECOND };
  await context.wait(wait, async () => {
    if (stop.aborted) throw new UpkeelError("stopped", "The run is stopping.");
    const why = await trouble();
    unwellSince = why ? (unwellSince ?? clock.now()) : undefined;
    if (unwellSince !== undefined && clock.now() - unwellSince >= TOLERATED) {
      throw new UpkeelError("canary-unwell", `The canary ${step.target} is unwell: ${why}`);
    }
    const left = at + soakMs - clock.now();
    if (why) return new NotYet(why);
    return left > 0
      ? new NotYet(`healthy, with ${formatDuration(Math.max(left, 2 * MINUTE))} or less to go`)
      : undefined;
  });
}

/** Watches the canary and its pods. The time counts on while the run is stopped, and starts anew on a retry. */
export const soak =
  (site: Site): Gate =>
  (context) =>
    watch(site, context, z.number().parse(context.step.params.soakMs));

export const canaryStillWell =
  (site: Site): Gate =>
  (context) =>
    watch(site, context, 0);
