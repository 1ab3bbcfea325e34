import pLimit from "p-limit";
import type { Driver } from "../distros/driver.ts";
import { type Ending, execute } from "../engine/execute.ts";
import { isOut } from "../facts/node.ts";
import { UNFENCED } from "../hosts/host.ts";
import { KUBELET_UNIT } from "../hosts/kubelet.ts";
import { findLock } from "../kube/leases.ts";
import { findNode } from "../kube/nodes.ts";
import { viewOf } from "../kube/view.ts";
import { SIDE_BY_SIDE } from "../planning/build.ts";
import { stepsOf } from "../planning/plan.ts";
import { isDone } from "../planning/progress.ts";
import type { Clock } from "../runtime/clock.ts";
import { hasCode } from "../runtime/errors.ts";
import type { HookSetting } from "../steps/hooks/handlers.ts";
import { lockedBy } from "../steps/lock.ts";
import { sharedHandlers } from "../steps/shared.ts";
import { guardedApi, type Site } from "../steps/site.ts";
import { stopSteering } from "../steps/steering.ts";
import type { Outcome, Work } from "./cluster.ts";
import { companyChooser } from "./company.ts";
import { explainFailure } from "./failure.ts";

async function letPodsBack(site: Site): Promise<void> {
  if ((await findLock(site.api))?.holder === site.key) await stopSteering(site);
}

export interface Workshop {
  driver: Driver;
  hooks: HookSetting;
  clock: Clock;
}

export async function carryOut({ driver, hooks, clock }: Workshop, work: Work): Promise<Outcome> {
  const { plan, progress, key, epoch } = work;
  const { api } = driver;
  const hosts = driver.hosts(plan);
  const probes: Site["probes"] = (node) => driver.probes?.(plan, node) ?? KUBELET_UNIT;
  const view = viewOf(api, clock, work.abort);
  let working: Site | undefined;
  const workers = new Set(plan.workers);

  /** A node that does not answer is fenced by the first job that it is given. */
  async function fence(): Promise<void> {
    await work.journal.confirmLease();
    const limit = pLimit(SIDE_BY_SIDE);
    const fenced = [...hosts.values()].map((host) =>
      limit(() => host.fence(epoch)).catch((error: unknown) => {
        if (hasCode(error, "fenced")) throw error;
      }),
    );
    await Promise.all(fenced);
  }

  /** The first time, the plan's `lock` step does this. A run that someone has since put aside must fence nobody out. */
  async function takeOver(): Promise<Ending | undefined> {
    const steps = stepsOf(plan);
    const step = steps.find((one) => !isDone(progress, one));
    if (!step || epoch === UNFENCED || steps.some((one) => one.kind === "lock" && !isDone(progress, one)))
      return undefined;
    const holder = (await findLock(api).catch(() => undefined))?.holder;
    const needsNodes = steps.some((one) => hosts.has(one.target) && !isDone(progress, one));
    try {
      if (holder && holder !== key && needsNodes) throw lockedBy(holder);
      if (needsNodes) await fence();
    } catch (error) {
      if (!hasCode(error, "cluster-locked") && !hasCode(error, "fenced")) throw error;
      // Abandoning has to end the run even so. It just leaves the cluster to its new holder.
      return plan.purpose === "release"
        ? { result: "finished" }
        : { result: "failed", step, error, startedAt: clock.now() };
    }
    return undefined;
  }

  const ending =
    (await takeOver()) ??
    (await execute({
      ...work,
      clock,
      handlers(guard) {
        const host: Site["host"] = (name) => {
          const found = hosts.get(name);
          if (!found) throw new TypeError(`${name} is not a node of this plan.`);
          return found;
        };
        const site: Site = { key, epoch, api: guardedApi(api, guard), view, host, probes, guard, fence };
        working = site;
        return { ...sharedHandlers(site, hooks), ...driver.handlers(site, plan) };
      },
      workersOut: async () =>
        (await view.nodes()).filter((node) => !node.controlPlane && isOut(node)).map(({ name }) => name),
      company: companyChooser(api, clock),
      // A restored cluster has the snapshot's nodes, and a node's absence then says nothing.
      hasLeft: async (name) =>
        plan.purpose !== "restore" &&
        workers.has(name) &&
        findNode(api, name).then(
          (node) => !node,
          () => false,
        ),
    }));
  // A run may stand still for days, and pods must not shun most of the cluster meanwhile. Its end tries again.
  if (working && ending.result !== "finished" && !work.stagingOnly) {
    await letPodsBack(working).catch((error: unknown) => work.log.warn({ err: error }, "nodes keep their taint"));
    work.abort.throwIfAborted();
  }
  if (ending.result !== "failed") return ending;
  const { target } = ending.step;
  return {
    result: "failed",
    failure: await explainFailure(ending, api, hosts.get(target), () => probes(target), clock),
  };
}
