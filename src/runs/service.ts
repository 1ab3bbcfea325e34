import { findCluster } from "../config/find-cluster.ts";
import { holderOf, lastChangeOf } from "../store/runs.ts";
import { requireRequester } from "./access.ts";
import { allowance } from "./allowance.ts";
import { type Context, type Dependencies, withCluster } from "./context.ts";
import { act, admit } from "./decisions.ts";
import { freeze, requestWindow, unfreeze } from "./exceptions.ts";
import { requestGroup } from "./group-request.ts";
import { createRecords } from "./records.ts";
import { redraw } from "./redraw.ts";
import { preview, request } from "./request.ts";
import { admitRollback, recover, rollBack, routes } from "./rollback.ts";
import type { Actor, Runs } from "./runs.ts";
import { noteOverview } from "./survey.ts";
import { actOnTicket, admitToTicket } from "./ticket-decisions.ts";
import { waitingOn } from "./waiting-on.ts";
import { windowCache } from "./window-cache.ts";
import { createWorker, type Worker } from "./worker.ts";

/** The worker does nothing until it is started or ticked. */
export function createRuns(dependencies: Dependencies): { runs: Runs; worker: Worker } {
  const { config, database, clock, openCluster } = dependencies;
  const listeners = new Set<(runId: number) => void>();
  const context: Context = {
    ...dependencies,
    outlookOf: windowCache(dependencies),
    changed(runId) {
      for (const listener of listeners) listener(runId);
    },
  };
  const worker = createWorker(context);
  const records = createRecords(context, context.outlookOf);
  const { view } = records;
  const wakeAndView = (runId: number) => {
    worker.wake();
    return view(runId);
  };
  const wakeAndTicket = (ticketId: number) => {
    worker.wake();
    return records.ticket(ticketId);
  };
  const spend = allowance(clock);
  const limited =
    <Asked, Answer>(answer: (asked: Asked, actor: Actor) => Promise<Answer>) =>
    async (asked: Asked, actor: Actor) => {
      spend(actor);
      return answer(asked, actor);
    };

  const runs: Runs = {
    ...records,
    preview: limited((target, actor) => preview(context, target, actor)),
    request: limited(async (asked, actor) => {
      const made = await request(context, asked, actor);
      return "id" in made ? { run: await wakeAndView(made.id) } : { blocked: made };
    }),
    requestGroup: limited(async (asked, actor) => {
      const made = await requestGroup(context, asked, actor);
      return typeof made === "number" ? { ticket: await wakeAndTicket(made) } : { blocked: made };
    }),
    requestWindow: limited((asked, actor) => requestWindow(context, asked, actor).then(wakeAndTicket)),
    freeze: limited((asked, actor) => freeze(context, asked, actor).then(wakeAndTicket)),
    unfreeze: async (asked, actor) => Promise.all((await unfreeze(context, asked, actor)).map(wakeAndTicket)),
    actOnTicket: (action, click) => actOnTicket(context, action, click).then(() => wakeAndTicket(click.ticketId)),
    checkTicket: async (action, click) => void (await admitToTicket(context, action, click)),
    redraw: (clusters) => redraw(context, clusters),
    waitingOn: (userId) => waitingOn(context, userId),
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
    overview: limited(async (typed, actor) => {
      const cluster = findCluster(config, typed);
      await requireRequester(context, cluster, actor);
      const overview = await withCluster(openCluster(cluster), (opened) => opened.overview());
      await noteOverview(context, cluster.name, overview);
      return overview;
    }),
    onChange(listener) {
      listeners.add(listener);
      return () => void listeners.delete(listener);
    },
  };
  return { runs, worker };
}
