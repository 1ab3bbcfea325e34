import { z } from "zod";
import type { Gate, StepContext } from "../engine/handler.ts";
import { covers, describeBudget } from "../facts/budget.ts";
import { isEvictable, lossOf, ownerKey, type Pod, podName } from "../facts/pod.ts";
import { evict, listPods } from "../kube/pods.ts";
import { listBudgets } from "../kube/workloads.ts";
import { SECOND } from "../runtime/clock.ts";
import { hasCode, UpkeelError } from "../runtime/errors.ts";
import { NotYet } from "../runtime/wait.ts";
import { listed } from "../runtime/words.ts";
import { cordon, nodeOf, uncordon } from "./cordon.ts";
import type { Site } from "./site.ts";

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

async function whyLeft(site: Site, pods: readonly Pod[], refusals: ReadonlyMap<string, string>): Promise<string> {
  const budgets = refusals.size ? await listBudgets(site.api) : [];
  const reasons = pods.map((pod) => {
    const refusal = refusals.get(pod.uid);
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
export const drain =
  (site: Site): Gate =>
  async (context) => {
    const { step, plan, stop } = context;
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
      const refusals = new Map<string, string>();
      for (const pod of staying) {
        const refusal = await evict(site.api, pod);
        if (refusal !== undefined) refusals.set(pod.uid, refusal);
      }
      return new NotYet(await whyLeft(site, pods, refusals));
    }

    try {
      const wait = { what: `${step.target} to drain`, timeoutMs: plan.rules.drainTimeoutMs, everyMs: SECOND / 2 };
      await context.wait(wait, evictAll);
    } catch (error) {
      // If the API is gone as well, the drain's error is the one to tell. A stop counts only once the node is back.
      await uncordon(site, context).catch((second: unknown) => {
        if (hasCode(error, "stopped")) throw second;
      });
      throw error;
    }
  };
