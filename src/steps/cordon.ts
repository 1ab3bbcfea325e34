import type { Action, StepContext } from "../engine/handler.ts";
import { PATIENCE } from "../engine/step.ts";
import { CORDON, isCordonedByOthers, isMarked, MARKS, marksOf, type NodeFacts, RUN } from "../facts/node.ts";
import { findNode, markNode } from "../kube/nodes.ts";
import { SECOND } from "../runtime/clock.ts";
import { UpkeelError } from "../runtime/errors.ts";
import { NotYet } from "../runtime/wait.ts";
import type { Site } from "./site.ts";

/** These keep autoscalers from removing the node once it is empty. */
const HOLDS = ["cluster-autoscaler.kubernetes.io/scale-down-disabled", "karpenter.sh/do-not-disrupt"];

export async function nodeOf(site: Site, { step }: StepContext): Promise<NodeFacts> {
  const node = await findNode(site.api, step.target);
  if (!node) throw new UpkeelError("no-node", `The cluster has no node ${step.target}.`);
  return node;
}

/** The cordon and the record of it go in one patch, which fails if anyone changed the node meanwhile. */
export async function cordon(site: Site, node: NodeFacts): Promise<void> {
  if (node.cordoned && node.annotations[RUN] === site.key && !node.steered) return;
  const holds = HOLDS.filter((name) => !(name in node.annotations));
  const marks = new Set([...marksOf(node), ...holds, ...(node.cordoned ? [] : [CORDON])]);
  const annotations = Object.fromEntries(holds.map((name) => [name, "true"]));
  await markNode(site.api, node, { ...annotations, [RUN]: site.key, [MARKS]: [...marks].join(",") }, true);
}

export function uncordon(site: Site, context: StepContext): Promise<void> {
  const wait = { what: `${context.step.target} to be uncordoned`, timeoutMs: PATIENCE, everyMs: SECOND / 2 };
  return context.wait(wait, async () => {
    const node = await nodeOf(site, context);
    if (!isMarked(node)) return;
    const ours = [RUN, MARKS, ...HOLDS.filter((name) => marksOf(node).includes(name))];
    await markNode(site.api, node, Object.fromEntries(ours.map((name) => [name, null])), isCordonedByOthers(node));
  });
}

export const uncordonAction = (site: Site): Action => ({
  observe: async (context) => (isMarked(await nodeOf(site, context)) ? new NotYet("it is still cordoned") : "done"),
  apply: (context) => uncordon(site, context),
});
