import { type Plan, stepsOf } from "./plan.ts";

/** How a plan goes through the workers, and what the operator has added to it. Its size does not grow with the nodes. */
export interface Procedure {
  /** The canary and the pools, in order. `undrained` counts the nodes that keep their pods. */
  turns: { title: string; first: string; nodes: number; atOnce: number; undrained: number }[];
  /** Hooks, gates, reboots, the soak and the go-ahead, each once. `moment` is a hook's key in upkeel.yaml, or `canary`. */
  extras: { moment: string; title: string }[];
}

/** Hooks and gates name their own. */
const MOMENTS = new Map([
  ["reboot", "whileDrained"],
  ["soak", "canary"],
  ["go-ahead", "canary"],
]);

export function procedureOf(plan: Plan): Procedure {
  const turns = plan.stages
    .filter(({ outage }) => outage)
    .map(({ title, lanes, limit }) => ({
      title,
      first: lanes[0]?.target ?? "",
      nodes: lanes.length,
      atOnce: Math.min(limit, lanes.length),
      undrained: lanes.filter(({ steps }) => !steps.some(({ kind, replaces }) => kind === "drain" || replaces)).length,
    }));
  const extras = new Map<string, Procedure["extras"][number]>();
  for (const { kind, title, params } of stepsOf(plan)) {
    const moment = params.moment ?? MOMENTS.get(kind);
    if (typeof moment === "string") extras.set(`${moment} ${title}`, { moment, title });
  }
  return { turns, extras: [...extras.values()] };
}
