import { setTimeout } from "node:timers/promises";
import { z } from "zod";
import { type Hook, MOMENTS, type RolloutConfig } from "../../config/rollout.ts";
import type { Gate, Handlers, StepContext } from "../../engine/handler.ts";
import { act } from "../../engine/step.ts";
import type { Exit, Query } from "../../hosts/host.ts";
import { MINUTE, SECOND } from "../../runtime/clock.ts";
import { readVariable } from "../../runtime/env.ts";
import { messageOf, UpkeelError } from "../../runtime/errors.ts";
import { type Script, sh } from "../../runtime/shell.ts";
import { holdingStill, NotYet } from "../../runtime/wait.ts";
import { jobAction, jobFailure, lastLine, outcomeUnknown } from "../job.ts";
import type { Site } from "../site.ts";
import { runHere } from "./local.ts";
import { hookDigest } from "./planned.ts";
import { askPrometheus } from "./prometheus.ts";
import { rebootAction } from "./reboot.ts";

/** The bot's side of a cluster's hooks: its config as it is now, and its environment. */
export interface HookSetting {
  hooks: RolloutConfig["hooks"];
  env: NodeJS.ProcessEnv;
}

const params = z.object({ moment: z.enum(MOMENTS), name: z.string(), digest: z.string() });

/** How long one try of a gate's command may take. */
const ONE_TRY = MINUTE;

/** Only the hook that was approved is run. */
function hookOf({ hooks }: HookSetting, { step }: StepContext): Hook {
  const { moment, name, digest } = params.parse(step.params);
  const hook = hooks[moment].find((one) => hookDigest(one) === digest);
  if (hook) return hook;
  throw new UpkeelError("hook-changed", `The hook "${name}" in upkeel.yaml is no longer the one that was approved.`, {
    fix: "Retry plans with the hook as it is now, and asks for that approval.",
  });
}

const variablesOf = ({ key }: Site, { plan, step }: StepContext): Record<string, string> => ({
  UPKEEL_CLUSTER: plan.cluster.name,
  UPKEEL_NODE: params.parse(step.params).moment.endsWith("Run") ? "" : step.target,
  UPKEEL_FROM: plan.from,
  UPKEEL_TO: plan.to,
  UPKEEL_RUN: key,
});

const nodeFor = ({ on }: Hook, { plan, step }: StepContext): string =>
  on === "node" ? step.target : (plan.controlPlanes[0] ?? "");

const inBash = (command: string, variables: Record<string, string>): Script =>
  sh`env ${Object.entries(variables).map((pair) => pair.join("="))} bash -eo pipefail -c ${command}`;

const attemptOnNode = (name: string, command: Script): Query<Exit> => ({
  kind: "hook",
  params: { name },
  script: sh`output=$(cd / && timeout -k 5 ${ONE_TRY / SECOND} ${command} 2>&1 </dev/null | tail -c 4000; exit "\${PIPESTATUS[0]}")
field code $?
field output "$output"`,
  schema: z.object({ code: z.coerce.number(), output: z.string() }),
  timeoutMs: 2 * ONE_TRY,
});

/** That it began is stored first, so a replica that takes over knows not to run it again. */
async function runOnBot(site: Site, env: NodeJS.ProcessEnv, hook: Hook, context: StepContext): Promise<void> {
  const what = `The hook "${hook.name}"`;
  if (context.kept === context.attempt) throw outcomeUnknown(what);
  await context.keep(context.attempt);
  let exit: Exit | undefined;
  const running = runHere(hook.run ?? "", { ...env, ...variablesOf(site, context) }, hook.timeout)
    .catch((error: unknown): Exit => ({ code: 127, output: messageOf(error) }))
    .then((ended) => {
      exit = ended;
    });
  const wait = { what: `"${hook.name}"`, timeoutMs: hook.timeout + MINUTE, everyMs: 0 };
  const ended = await context.wait(wait, async () => {
    await Promise.race([running, setTimeout(SECOND)]);
    return exit ?? new NotYet("it is running");
  });
  if (ended.code !== 0) throw jobFailure(what, ended, hook.timeout);
}

const command =
  (site: Site, setting: HookSetting): Gate =>
  async (context) => {
    const hook = hookOf(setting, context);
    if (hook.on === "bot") return runOnBot(site, setting.env, hook, context);
    const script = inBash(hook.run ?? "", variablesOf(site, context));
    const job = jobAction(
      { ...site, host: () => site.host(nodeFor(hook, context)) },
      {
        timeoutMs: hook.timeout,
        once: true,
        job: () => ({ kind: "hook", params: { name: hook.name }, script }),
        fault: async () => undefined,
      },
    );
    await act(job, context);
  };

const gate =
  (site: Site, setting: HookSetting): Gate =>
  async (context) => {
    const hook = hookOf(setting, context);
    const { name, until = "", prometheus, query = "", tokenEnv } = hook;
    const variables = variablesOf(site, context);

    async function look(): Promise<string | NotYet> {
      if (context.stop.aborted && !context.step.committed) throw new UpkeelError("stopped", "The run is stopping.");
      if (prometheus) {
        const asked = query.replace(/\$UPKEEL_[A-Z]+/g, (name) => variables[name.slice(1)] ?? name);
        return (await askPrometheus(prometheus, asked, tokenEnv && readVariable(setting.env, tokenEnv))) ?? "passing";
      }
      const { code, output } = await (hook.on === "bot"
        ? runHere(until, { ...setting.env, ...variables }, ONE_TRY)
        : site.host(nodeFor(hook, context)).read(attemptOnNode(name, inBash(until, variables))));
      return code === 0 ? "passing" : new NotYet(`status ${code}${output.trim() && `, ${lastLine(output)}`}`);
    }

    const wait = { what: `"${name}"`, timeoutMs: hook.timeout, everyMs: 5 * SECOND };
    await context.wait(wait, holdingStill(context.clock, hook.for ?? 0, look));
  };

export const hookHandlers = (site: Site, setting: HookSetting): Handlers => ({
  hook: command(site, setting),
  "gate-hook": gate(site, setting),
  reboot: rebootAction(site),
});
