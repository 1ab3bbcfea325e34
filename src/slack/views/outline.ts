import type { Outline, Preview } from "../../runs/view.ts";
import { counted } from "../../runtime/words.ts";
import { type Content, content, context, listOf, notice, section } from "../blocks.ts";
import { code, joined, type Markup, md, name, upTo } from "../text.ts";
import { planProcedure, planRisks, restOfPlan } from "./findings.ts";
import { timingLines } from "./timing.ts";
import { some, versions } from "./words.ts";

/** Slack takes five answers to a command. */
const MOST_FURTHER_MESSAGES = 4;

export function scopeLine({ controlPlanes, workers, rules, hops }: Outline): Markup {
  // Pools have limits of their own, which are listed with them.
  const pace =
    workers.length > 1 && !rules.policy ? md`, ${Math.min(rules.maxUnavailable, workers.length)} at a time` : md``;
  const by = hops.length > 1 ? md`, by way of ${some(hops.slice(0, -1), 4, name)}` : md``;
  return md`*Nodes:* ${counted(controlPlanes.length, "control plane")}, ${counted(workers.length, "worker")}${pace}${by}`;
}

/** The messages that answer `plan`, or a request that a blocker stopped. That one opens with its `verdict`. */
export function planReply(preview: Preview, verdict: Markup, isBlocked = false): Content[] {
  const title = md`Plan for ${name(preview.cluster)}: ${versions(preview)}`;
  const phases = preview.phases.map(
    ({ title, total }, index) => md`${index + 1}. ${upTo(100, title)} · ${counted(total, "step")}`,
  );
  const first = content(
    title,
    isBlocked && section(verdict),
    section(md`*${title}*`, scopeLine(preview), ...(isBlocked ? [] : timingLines(preview))),
    section(listOf(phases, (line) => line, 1500)),
    planProcedure(preview),
    planRisks(preview),
    context(joined([name(preview.distribution), !isBlocked && verdict])),
  );
  const rest = restOfPlan(preview);
  if (rest.length <= MOST_FURTHER_MESSAGES) return [first, ...rest];
  const all = code(`upkeel plan ${preview.cluster} ${preview.to}`);
  const last = notice(md`Slack takes no more answers to one command. ${all} lists every finding.`);
  return [first, ...rest.slice(0, MOST_FURTHER_MESSAGES - 1), last];
}
