import pLimit from "p-limit";
import type { StepContext } from "../engine/handler.ts";
import type { NodeFacts } from "../facts/node.ts";
import { findNode, steerFrom } from "../kube/nodes.ts";
import { SIDE_BY_SIDE } from "../planning/build.ts";
import { type Step, stepsOf } from "../planning/plan.ts";
import { hasCode, isTransient } from "../runtime/errors.ts";
import type { Site } from "./site.ts";

/** The drains of one pass over the nodes are named alike, whichever stage they are in. */
const passOf = ({ id }: Step): string => id.slice(0, id.indexOf("/"));

async function setSteering(site: Site, nodes: readonly NodeFacts[], away: boolean): Promise<void> {
  const limit = pLimit(SIDE_BY_SIDE);
  async function set(listed: NodeFacts): Promise<void> {
    await steerFrom(site.api, listed, away).catch(async (error: unknown) => {
      if (!hasCode(error, "api-refused")) throw error;
      const now = await findNode(site.api, listed.name);
      if (now && now.steered !== away && !(away && now.cordoned)) await steerFrom(site.api, now, away);
    });
  }
  const results = await Promise.allSettled(nodes.map((node) => limit(set, node)));
  for (const result of results) if (result.status === "rejected") throw result.reason;
}

/**
 * For a drain to call before it evicts. Once the canary is back, the nodes that wait for their own drain get a taint that
 * sends new pods elsewhere if there is room. It only saves evictions, so an API that does not take it holds up nothing.
 */
export function steering(site: Site): (context: StepContext) => Promise<void> {
  const passes = new Map<string, Promise<void>>();

  async function steer(waiting: ReadonlySet<string>, { log }: StepContext): Promise<void> {
    const takesPods = (node: NodeFacts): boolean => !node.cordoned && !(node.controlPlane && node.tainted);
    try {
      const nodes = await site.view.nodes();
      await setSteering(
        site,
        nodes.filter((node) => waiting.has(node.name) && takesPods(node) && !node.steered),
        true,
      );
    } catch (error) {
      if (!isTransient(error) && !hasCode(error, "api-refused")) throw error;
      log.warn({ err: error }, "pods are not steered");
    }
  }

  return async (context) => {
    const pass = passOf(context.step);
    if (!passes.has(pass)) {
      const drains = stepsOf(context.plan).filter((step) => step.kind === "drain" && passOf(step) === pass);
      const waiting = drains.filter((step) => !context.isDone(step)).map(({ target }) => target);
      if (waiting.length === drains.length) return;
      passes.set(pass, steer(new Set(waiting.filter((name) => name !== context.step.target)), context));
    }
    await passes.get(pass);
  };
}

/** Takes the taint off every node. Only the holder of the cluster's lock may. */
export const stopSteering = async (site: Site): Promise<void> =>
  setSteering(
    site,
    (await site.view.nodes()).filter(({ steered }) => steered),
    false,
  );
