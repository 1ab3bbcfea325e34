import { setTimeout as delay } from "node:timers/promises";
import type { RunState, RunView } from "../runs/view.ts";
import { SECOND } from "../runtime/clock.ts";
import { explain, isTransient } from "../runtime/errors.ts";
import { UNDER_WAY } from "../store/run-state.ts";
import type { Glass } from "./break-glass.ts";
import { describeEvent, describeLane, describeStanding } from "./describe.ts";
import { describeWait } from "./describe-window.ts";
import { report } from "./terminal.ts";

export const isMoving = ({ state }: RunView): boolean => UNDER_WAY.includes(state) || state === "releasing";

/** What there is to say about a run, by topic. A line is printed when it differs from the last on its topic. */
function topicsOf({ events, plans, state, window }: RunView): Map<string, string> {
  const topics = new Map<string, string>();
  for (const { id, title, lanes } of plans.flatMap(({ phases }) => phases)) {
    for (const lane of lanes.filter((each) => each.state !== "pending")) {
      const topic = `${id} ${lane.stage} ${lane.target}`;
      topics.set(id, title).set(topic, describeLane(lane));
      for (const { title, note } of lane.notes) topics.set(`${topic} ${title}`, `  ${lane.target}: ${note}`);
    }
  }
  for (const event of events) topics.set(`event ${event.id}`, describeEvent(event));
  topics.set("window", state === "waiting" ? describeWait(window) : "");
  return topics;
}

/**
 * Works on one run, or watches the bot do so, until it stands still. `since` is the last view that the person has seen.
 * The exit status is 0 if the run comes to rest in one of `goals`.
 */
export async function follow(glass: Glass, since: RunView, goals: readonly RunState[]): Promise<number> {
  const { runs, worker, terminal, options, actor, say } = glass;
  const { id, cluster } = since;
  const said = topicsOf(since);
  said.delete("window");
  let view = since;
  let nudge = new AbortController();
  const signals: string[] = [];
  let answered = 0;

  function show(topics: Iterable<[string, string]>): void {
    for (const [topic, line] of topics) {
      if (line && said.get(topic) !== line) say(line);
      said.set(topic, line);
    }
  }

  /** The first Ctrl-C pauses a run that is at work. Any other signal, and Ctrl-C at any other time, leaves it. */
  async function leaves(): Promise<boolean> {
    if (answered === signals.length) return false;
    answered = signals.length;
    if (signals.join() !== "SIGINT" || view.state === "waiting" || !view.actions.includes("pause")) return true;
    say("Pausing at the next safe point. Press Ctrl-C again to leave the run as it is.");
    await runs.act("pause", { runId: id, token: view.token, actor }).catch((error) => say(explain(error)));
    return false;
  }

  const onSignal = (signal: string) => () => {
    signals.push(signal);
    nudge.abort();
  };
  const listeners = ["SIGINT", "SIGTERM"].map((signal) => [signal, onSignal(signal)] as const);
  for (const [signal, listener] of listeners) terminal.signals.on(signal, listener);
  const unsubscribe = runs.onChange(() => nudge.abort());
  worker.start(id);
  try {
    for (;;) {
      nudge = new AbortController();
      try {
        view = await runs.view(id);
        show([...topicsOf(view), ["database", ""]]);
      } catch (error) {
        if (!isTransient(error)) throw error;
        show([["database", `${explain(error)} No step starts until it is back.`]]);
      }
      if (!isMoving(view) || (await leaves())) break;
      // Changes made by another process show only in the database.
      await delay(SECOND, undefined, { signal: nudge.signal }).catch(() => {});
    }
  } finally {
    unsubscribe();
    for (const [signal, listener] of listeners) terminal.signals.off(signal, listener);
  }

  if (isMoving(view)) {
    say(
      `Leaving run ${id}, which has not been stopped. Commands already started on nodes run to their end.`,
      `A running bot carries on with it. Without one, nothing more happens until \`upkeel resume ${cluster}\`.`,
    );
  }
  report(terminal, options, view, describeStanding(view));
  if (goals.includes(view.state)) return 0;
  return signals.length ? 130 : 1;
}
