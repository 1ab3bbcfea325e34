import type { Inspection } from "../inspect/cluster.ts";
import { type Execution, isDone } from "../planning/progress.ts";
import type { WindowState } from "../windows/weekly.ts";
import { planView } from "./phases.ts";
import type { Outline, Preview } from "./view.ts";

type Durations = ReadonlyMap<string, number>;

const total = (values: readonly number[]): number => values.reduce((a, b) => a + b, 0);

/** How long the rest should take. Undefined when no step that is left is of a kind that has been timed. */
export function estimate({ plan, progress }: Execution, past: Durations): number | undefined {
  const ms = total(
    plan.stages.map(({ lanes, limit }) => {
      const times = lanes.map(({ steps }) =>
        total(steps.map((step) => (isDone(progress, step) ? 0 : (past.get(step.kind) ?? 0)))),
      );
      return Math.max(total(times) / limit, ...times);
    }),
  );
  return Math.round(ms) || undefined;
}

export function outlineOf({ plan, findings }: Inspection, window: WindowState): Outline {
  const { cluster, from, to, hops, controlPlanes, workers, rules } = plan;
  const { name, distribution } = cluster;
  return { cluster: name, distribution, from, to, hops, controlPlanes, workers, rules, findings, window };
}

export function previewOf(inspection: Inspection, window: WindowState, past: Durations = new Map()): Preview {
  const { plan } = inspection;
  const execution = { plan, progress: new Map() };
  const { phases } = planView(execution, false);
  return { ...outlineOf(inspection, window), estimateMs: estimate(execution, past), phases, plan };
}
