import type { Inspection } from "../inspect/cluster.ts";
import { procedureOf } from "../planning/procedure.ts";
import type { Execution } from "../planning/progress.ts";
import type { WindowState } from "../windows/weekly.ts";
import { type Durations, estimate } from "./estimate.ts";
import { timeLeft } from "./permit.ts";
import { planView } from "./phases.ts";
import type { Outline, Preview, WindowView } from "./view.ts";

/** For work that no window holds up. */
export const ANY_TIME: WindowState = { open: true, opensAt: null, closesAt: null };

/** How long the rest takes, and how that sits in the window in which it is to be done. */
export function forecast(
  { plan, progress }: Execution,
  past: Durations,
  window: WindowState | undefined,
  now: number,
): Pick<Outline, "estimateMs" | "timing"> {
  const estimateMs = estimate(plan.stages, progress, past);
  const staging = plan.stages.filter(({ phase }) => phase === "stage");
  // Staging is done while the run waits.
  const inWindow = window?.open ? estimateMs : estimateMs - estimate(staging, progress, past);
  const startsAt = window?.open ? "now" : (window?.opensAt ?? null);
  const fits = !!window && inWindow <= timeLeft(window, now);
  return {
    estimateMs: estimateMs || undefined,
    timing: { startsAt, closesAt: window?.closesAt ?? null, fits, fromHistory: past.size > 0 },
  };
}

export function outlineOf({ plan, findings }: Inspection, window: WindowView): Outline {
  const { cluster, from, to, hops, controlPlanes, workers, rules } = plan;
  const { name, distribution } = cluster;
  const procedure = procedureOf(plan);
  return { cluster: name, distribution, from, to, hops, controlPlanes, workers, rules, findings, procedure, window };
}

export function previewOf(
  inspection: Inspection,
  window: WindowView,
  now: number,
  past: Durations = new Map(),
): Preview {
  const { plan } = inspection;
  const execution = { plan, progress: new Map() };
  const { phases } = planView(execution, false);
  return { ...outlineOf(inspection, window), ...forecast(execution, past, window, now), phases, plan };
}
