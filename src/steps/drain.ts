import { z } from "zod";
import type { Gate, StepContext } from "../engine/handler.ts";
import type { Budget } from "../facts/budget.ts";
import { covers, describeBudget, isCharged } from "../facts/budget.ts";
import { isEvictable, lossOf, ownerKey, type Pod, podName } from "../facts/pod.ts";
import { evict, listPods } from "../kube/pods.ts";
import { SECOND } from "../runtime/clock.ts";
import { hasCode, UpkeelError } from "../runtime/errors.ts";
import { NotYet } from "../runtime/wait.ts";
import { listed } from "../runtime/words.ts";
import { cordon, nodeOf, uncordon } from "./cordon.ts";
import type { Site } from "./site.ts";
import { steering } from "./steering.ts";

/** The keys of the workloads that a node's drain moved. */
export const movedBy = (context: StepContext): string[] =>
  z.array(z.string()).parse(context.outputOf("drain", context.step.target) ?? []);

function refuseUnapprovedLoss(pods: readonly Pod[], { plan, step }: StepContext): void {
  const losses = new Set(pods.flatMap((pod) => lossOf(pod) ?? []).filter((loss) => !plan.losses.includes(loss)));
  if (!losses.size) return;
  throw new UpkeelError(
    "unapproved-loss",
    `Draining ${step.target} would lose what was not approved: ${listed([...losses])}.`,
    {
      fix:
        plan.purpose === "upgrade"
          ? "Retry inspects the cluster again, and asks for that approval."
          : "Choose Roll back again: its form lists the loss.",
    },
  );
}

interface Refusal {
  why: string;
  at: number;
}

/** A budget's status says when to ask again. This is for a refusal that it does not explain, and in case it lags. */
const ASK_AGAIN_AFTER = 5 * SECOND;

function isWorthAsking(pod: Pod, refusal: Refusal | undefined, budgets: readonly Budget[], now: number): boolean {
  if (!refusal || now - refusal.at >= ASK_AGAIN_AFTER) return true;
  const over = budgets.filter((budget) => covers(budget, pod));
  return over.length === 1 && over.every((budget) => budget.allowed > 0 || !isCharged(budget, pod));
}

function whyLeft(pods: readonly Pod[], refusals: ReadonlyMap<string, Refusal>, budgets: readonly Budget[]): string {
  const reasons = pods.map((pod) => {
    const refusal = refusals.get(pod.uid)?.why;
    if (refusal === undefined) return { first: false, text: `${podName(pod)} is still terminating` };
    const holders = budgets.filter((budget) => covers(budget, pod)).map(describeBudget);
    return {
      first: true,
      text: `${podName(pod)} is held${holders.length ? ` by ${listed(holders)}` : ""}: ${refusal.replace(/\.$/, "")}`,
    };
  });
  return listed(
    reasons.toSorted((a, b) => Number(b.first) - Number(a.first)).map(({ text }) => text),
    2,
  );
}

/** Cordons the node and evicts its pods. If it is stopped or gives up, the node is back in service first. */
export function drain(site: Site): Gate {
  const steer = steering(site);
  return async (context) => {
    const { step, plan, stop, clock } = context;
    const refusals = new Map<string, Refusal>();
    const moved = new Set(movedBy(context));
    let found: Set<string> | undefined;

    async function podsLeft(): Promise<Pod[]> {
      const pods = (await listPods(site.api, step.target)).filter(isEvictable);
      found ??= new Set(pods.map(({ uid }) => uid));
      // One that tolerates the cordon comes straight back, and is moved only once.
      return pods.filter((pod) => !pod.toleratesCordon || found?.has(pod.uid));
    }

    async function evictAll(): Promise<undefined | NotYet> {
      // Before backing out too: writing the node makes a frozen predecessor's cordon, still on its way, conflict.
      await cordon(site, await nodeOf(site, context));
      if (stop.aborted && !step.committed) throw new UpkeelError("stopped", "The run is stopping.");
      const pods = await podsLeft();
      if (!pods.length) return undefined;
      const staying = pods.filter(({ terminating }) => !terminating);
      refuseUnapprovedLoss(staying, context);
      if (pods.some((pod) => !moved.has(ownerKey(pod)))) {
        for (const pod of pods) moved.add(ownerKey(pod));
        await context.keep([...moved]);
      }
      const budgets = staying.some(({ uid }) => refusals.has(uid)) ? await site.view.budgets() : [];
      for (const pod of staying) {
        if (!isWorthAsking(pod, refusals.get(pod.uid), budgets, clock.now())) continue;
        const why = await evict(site.api, pod);
        if (why === undefined) refusals.delete(pod.uid);
        else refusals.set(pod.uid, { why, at: clock.now() });
      }
      return new NotYet(whyLeft(pods, refusals, budgets));
    }

    await steer(context);
    try {
      const wait = { what: `${step.target} to drain`, timeoutMs: plan.rules.drainTimeoutMs, everyMs: SECOND / 4 };
      await context.wait(wait, evictAll);
    } catch (error) {
      // If the API is gone as well, the drain's error is the one to tell. A stop counts only once the node is back.
      await uncordon(site, context).catch((second: unknown) => {
        if (hasCode(error, "stopped")) throw second;
      });
      throw error;
    }
  };
}
