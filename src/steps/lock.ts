import type { Action, Gate, StepContext } from "../engine/handler.ts";
import { PATIENCE } from "../engine/step.ts";
import { isMarked } from "../facts/node.ts";
import { findLock, writeLock } from "../kube/leases.ts";
import { listNodes } from "../kube/nodes.ts";
import { serverVersion } from "../kube/system.ts";
import { SECOND } from "../runtime/clock.ts";
import { hasCode, UpkeelError } from "../runtime/errors.ts";
import { NotYet } from "../runtime/wait.ts";
import { listed } from "../runtime/words.ts";
import type { Site } from "./site.ts";
import { stopSteering } from "./steering.ts";

export const lockedBy = (holder: string): UpkeelError =>
  new UpkeelError("cluster-locked", `The cluster is held by the upkeel run ${holder}.`, {
    fix: "Finish, roll back or abandon that run. If its database is gone, run `kubectl -n kube-system delete lease upkeel`.",
  });

/**
 * Takes the lock that the cluster itself keeps, and only then fences the nodes, so that a run from another database
 * cannot fence out the holder. A rollback may be what brings the API back, so it goes on without an answer.
 */
export const lock =
  (site: Site): Gate =>
  async (context) => {
    const upgrading = context.plan.purpose === "upgrade";
    const wait = { what: "the cluster's lock", timeoutMs: upgrading ? PATIENCE : 5 * SECOND, everyMs: SECOND };
    await context
      .wait(wait, async () => {
        const held = await findLock(site.api);
        if (held?.holder && held.holder !== site.key) throw lockedBy(held.holder);
        if (!held?.holder) await writeLock(site.api, held, site.key);
      })
      .catch((error: unknown) => {
        if (upgrading || !hasCode(error, "deadline")) throw error;
      });
    await site.fence();
  };

async function remarkOnLeftovers(site: Site, context: StepContext): Promise<void> {
  const [nodes, server] = await Promise.all([listNodes(site.api), serverVersion(site.api)]);
  const versions = new Set(nodes.map(({ version }) => version));
  const on = (version: string): string[] => nodes.filter((node) => node.version === version).map(({ name }) => name);
  const marked = nodes.filter(isMarked).map(({ name }) => name);
  const isMixed = [...versions].some((version) => version !== server);
  const left = [
    ...(isMixed ? [`the API server on ${server}`, ...[...versions].map((one) => `on ${one}: ${listed(on(one))}`)] : []),
    ...(marked.length ? [`cordoned, for the next run to adopt: ${listed(marked)}`] : []),
  ];
  if (left.length) context.remark(`Left ${left.join("; ")}.`);
}

export const unlock = (site: Site): Action => ({
  async observe(context) {
    if ((await findLock(site.api))?.holder === site.key) return new NotYet("the lock is still held");
    if (context.plan.purpose === "release") await remarkOnLeftovers(site, context);
    return "done";
  },
  apply: (context) =>
    context.wait({ what: "the cluster's lock", timeoutMs: PATIENCE, everyMs: SECOND }, async () => {
      const held = await findLock(site.api);
      if (held?.holder !== site.key) return;
      await stopSteering(site);
      await writeLock(site.api, held, null);
    }),
});
