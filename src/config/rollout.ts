import type { z } from "zod";
import { MINUTE } from "../runtime/clock.ts";
import { list, named, Problem, section, value } from "./shapes.ts";
import * as values from "./values.ts";

/** The keys that say how a run goes through a cluster's nodes. */

export const labelName = values.matching(/^([a-z\d.-]{1,253}\/)?[\w.-]{1,63}$/i, "a label's name");
const labelValue = values.matching(/^[\w.-]{0,63}$/, "a label's value");

function refuseTwins(items: readonly { name: string }[], context: z.RefinementCtx): void {
  const twin = items.findIndex(({ name }, index) => items.findIndex((other) => other.name === name) < index);
  if (twin >= 0) context.addIssue({ code: "custom", path: [twin, "name"], message: "An earlier one has this name." });
}

const pool = section({
  name: values.matching(/^[a-z\d][\w.-]{0,39}$/i, "a name of up to 40 letters, digits and . _ -"),
  /** None: the workers that are in no other pool. */
  labels: named(labelName, labelValue, "a line for each label, such as pool: gpu").default({}),
  maxUnavailable: values.maxUnavailable.optional(),
});

export const pools = list(pool, "a list of pools", 50).superRefine(refuseTwins).default([]);

export const canary = section({ soak: values.longDuration.optional(), confirm: values.flag.default(false) });

const command = value("a shell command of up to 10,000 characters", (typed) =>
  typed.trim() && typed.length <= 10_000 && !typed.includes("\0") ? typed.replaceAll("\r\n", "\n") : undefined,
);

const query = value("a PromQL comparison, such as sum(rate(errors_total[5m])) < 1", (typed) => {
  // Quoted label values and their matchers hold the same characters, and decide nothing.
  const bare = typed.replace(/"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|`[^`]*`/g, "").replace(/\{[^}]*\}/g, "");
  if (/[<>=]\s*bool\b/.test(bare)) return new Problem("With `bool` a comparison always returns a series. Remove it.");
  return /[<>]|[=!]=|\b(absent|absent_over_time|unless)\b/.test(bare) && typed.length <= 10_000 ? typed : undefined;
});

const hookFields = section({
  name: values.matching(/^\P{Cc}{1,60}$/u, "a name of up to 60 characters"),
  on: values.oneOf(["bot", "node", "control-plane"]),
  /** Run once. */
  run: command.optional(),
  /** Run again and again, until it succeeds. */
  until: command.optional(),
  prometheus: values.url.optional(),
  query: query.optional(),
  tokenEnv: values.variableName.optional(),
  /** How long a gate has to keep passing. */
  for: values.duration.optional(),
  timeout: values.duration.default(10 * MINUTE),
  reboot: values.flag.default(false),
});

export type Hook = z.output<typeof hookFields>;

export const MOMENTS = ["beforeRun", "beforeNode", "whileDrained", "afterNode", "afterRun"] as const;
export type Moment = (typeof MOMENTS)[number];

function faultIn(hook: Hook, moment: Moment): [key: string, message: string] | undefined {
  const kinds = [hook.run, hook.until, hook.prometheus].filter(Boolean).length;
  if (kinds > 1 || (kinds === 0 && !hook.reboot)) return ["name", "A hook needs one of run, until and prometheus."];
  if (!!hook.prometheus !== !!hook.query) return ["name", "prometheus and query go together."];
  if (hook.tokenEnv && !hook.prometheus) return ["tokenEnv", "This is only for prometheus."];
  if (hook.prometheus && hook.on !== "bot") return ["on", "Prometheus is asked from the bot. Write on: bot."];
  if (hook.for && !hook.until && !hook.prometheus) return ["for", "This is only for until and prometheus."];
  if (hook.for && hook.for >= hook.timeout) return ["for", "This has to be shorter than the hook's timeout."];
  if (hook.on === "node" && moment.endsWith("Run")) return ["on", `${moment} has no node. Use bot or control-plane.`];
  if (hook.reboot && (moment !== "whileDrained" || hook.on !== "node")) {
    return ["reboot", "Only a whileDrained hook with on: node may reboot."];
  }
  return undefined;
}

function hooksAt(moment: Moment) {
  const hook = hookFields.superRefine((fields, context) => {
    const fault = context.issues.length ? undefined : faultIn(fields, moment);
    if (fault) context.addIssue({ code: "custom", path: [fault[0]], message: fault[1] });
  });
  return list(hook, "a list of hooks", 20).superRefine(refuseTwins).default([]);
}

export const hooks = section({
  beforeRun: hooksAt("beforeRun"),
  beforeNode: hooksAt("beforeNode"),
  whileDrained: hooksAt("whileDrained"),
  afterNode: hooksAt("afterNode"),
  afterRun: hooksAt("afterRun"),
});

export interface RolloutConfig {
  /** In the order of their upgrade. */
  pools: z.output<typeof pools>;
  canary: z.output<typeof canary>;
  /** A node with this label is left out, unless its value is `false`. */
  skipLabel: string;
  drain: "always" | "minor-only";
  hooks: Record<Moment, Hook[]>;
}
