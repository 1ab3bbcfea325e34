import { findCluster } from "../config/find-cluster.ts";
import { holderOf, lastChangeOf } from "../store/runs.ts";
import { requireRequester } from "./access.ts";
import { type Context, type Dependencies, withCluster } from "./context.ts";
import { act, admit } from "./decisions.ts";
import { createRecords } from "./records.ts";
import { preview, request } from "./request.ts";
import { admitRollback, recover, rollBack, routes } from "./rollback.ts";
import type { Runs } from "./runs.ts";
import { windowCache } from "./window-cache.ts";
import { createWorker, type Worker } from "./worker.ts";

/** The worker does nothing until it is started or ticked. */
export function createRuns(dependencies: Dependencies): { runs: Runs; worker: Worker } {
  const { config, database, clock, openCluster } = dependencies;
  const listeners = new Set<(runId: number) => void>();
  const context: Context = {
    ...dependencies,
    windowOf: windowCache(config, clock),
    changed(runId) {
      for (const listener of listeners) listener(runId);
    },
  };
  const worker = createWorker(context);
  const records = createRecords(context);
  const { view } = records;
  const wakeAndView = (runId: number) => {
    worker.wake();
    return view(runId);
  };

  const runs: Runs = {
    ...records,
    preview: (target, actor) => preview(context, target, actor),
    async request(asked, actor) {
      const made = await request(context, asked, actor);
      return "id" in made ? { run: await wakeAndView(made.id) } : { blocked: made };
    },
    act: (action, click, acceptance) => act(context, action, click, acceptance).then(() => wakeAndView(click.runId)),
    async check(action, click) {
      await (action === "roll-back" ? admitRollback(context, click) : admit(context, action, click));
    },
    routes: (click, confirmedOff = []) => routes(context, click, confirmedOff),
    rollBack: (click, choice) => rollBack(context, click, choice).then(() => wakeAndView(click.runId)),
    recover: (cluster, actor) => recover(context, cluster, actor).then(view),
    async latest(typed) {
      // By its exact name first, which also finds a run whose cluster has left the configuration.
      const exact = await holderOf(database, typed);
      if (exact) return view(exact.id);
      const { name } = findCluster(config, typed);
      const run = (await holderOf(database, name)) ?? (await lastChangeOf(database, name));
      return run && view(run.id);
    },
    async overview(typed, actor) {
      const cluster = findCluster(config, typed);
      await requireRequester(context, cluster, actor);
      return withCluster(openCluster(cluster), (opened) => opened.overview());
    },
    onChange(listener) {
      listeners.add(listener);
      return () => void listeners.delete(listener);
    },
  };
  return { runs, worker };
}
