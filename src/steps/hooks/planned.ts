import { createHash } from "node:crypto";
import { z } from "zod";
import type { ClusterConfig } from "../../config/config.ts";
import { type Hook, MOMENTS, type Moment } from "../../config/rollout.ts";
import { stage, type Task, task } from "../../planning/build.ts";
import type { Stage, Step } from "../../planning/plan.ts";
import { stepsOf } from "../../planning/plan.ts";
import type { Execution } from "../../planning/progress.ts";
import { isDone } from "../../planning/progress.ts";
import { listed } from "../../runtime/words.ts";

/** A plan names a hook and binds its digest. The command stays in upkeel.yaml, since it may hold a secret. */
export const plannedHook = z.object({
  moment: z.enum(MOMENTS),
  name: z.string(),
  on: z.enum(["bot", "node", "control-plane"]),
  does: z.enum(["run", "wait", "nothing"]),
  reboot: z.boolean(),
  digest: z.string(),
});

export type PlannedHook = z.infer<typeof plannedHook>;

export const hookDigest = (hook: Hook): string =>
  createHash("sha256")
    .update(JSON.stringify(hook, Object.keys(hook).sort()))
    .digest("hex")
    .slice(0, 24);

export const plannedHooks = ({ hooks }: Pick<ClusterConfig, "hooks">): PlannedHook[] =>
  MOMENTS.flatMap((moment) =>
    hooks[moment].map(
      (hook): PlannedHook => ({
        moment,
        name: hook.name,
        on: hook.on,
        does: hook.run ? "run" : hook.until || hook.prometheus ? "wait" : "nothing",
        reboot: hook.reboot,
        digest: hookDigest(hook),
      }),
    ),
  );

const PLACES = { bot: "the bot", node: "the node", "control-plane": "a control-plane node" };

export const hookTasks = (hooks: readonly PlannedHook[], at: Moment): Task[] =>
  hooks
    .filter(({ moment }) => moment === at)
    .flatMap(({ moment, name, on, does, reboot, digest }) => {
      // By name, so that a hook which has run stays done when its command is mended for the nodes to come.
      const tag = `${moment}-${createHash("sha256").update(name).digest("hex").slice(0, 8)}`;
      const params = { moment, name, digest };
      return [
        ...(does === "run" ? [task("hook", `run "${name}" on ${PLACES[on]}`, params, tag)] : []),
        ...(does === "wait" ? [task("gate-hook", `wait for "${name}", asked on ${PLACES[on]}`, params, tag)] : []),
        ...(reboot ? [task("reboot", "reboot", {}, tag)] : []),
      ];
    });

export function runHookStage(cluster: string, hooks: readonly PlannedHook[], at: "beforeRun" | "afterRun"): Stage[] {
  const shape =
    at === "beforeRun"
      ? ({ id: "hooks-before", phase: "back-up", title: "Hooks before the run" } as const)
      : ({ id: "hooks-after", phase: "verify", title: "Hooks after the run" } as const);
  return stage({ ...shape, limit: 1 }, [[cluster, hookTasks(hooks, at)]]);
}

/** Rollbacks run no hooks, so people are told what a command did that its counterpart has not undone. */
export function hooksLeft({ plan, progress }: Execution): string[] {
  const commands = stepsOf(plan).filter(({ kind }) => kind === "hook");
  const scopeOf = ({ id, target, params }: Step): string =>
    String(params.moment).endsWith("Run") ? target : id.slice(0, id.indexOf("/hook/"));
  const isBefore = ({ params }: Step): boolean => String(params.moment).startsWith("before");
  const opened = new Set(commands.filter((step) => isBefore(step) && progress.has(step.id)).map(scopeOf));
  const owed = commands.filter(
    (step) => String(step.params.moment).startsWith("after") && !isDone(progress, step) && opened.has(scopeOf(step)),
  );
  const names = listed(owed.map(({ params, target }) => `"${params.name}" for ${target}`));
  return owed.length ? [`Rollbacks run no hooks, so these have to be run by hand: ${names}.`] : [];
}
