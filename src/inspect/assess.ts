import { budgets } from "../checks/budgets.ts";
import { type Check, subjectOf } from "../checks/check.ts";
import { cordons } from "../checks/cordons.ts";
import { blockersOf, type Finding, finding } from "../checks/finding.ts";
import { losses, lossesOf } from "../checks/losses.ts";
import { type Residents, residence } from "../checks/residence.ts";
import type { Occasion, Proposal } from "../distros/driver.ts";
import { type Plan, planHash } from "../planning/plan.ts";
import type { Progress } from "../planning/progress.ts";
import { listed } from "../runtime/words.ts";
import { lockedBy } from "../steps/lock.ts";
import type { Inspection } from "./cluster.ts";

const CHECKS: Check[] = [budgets, losses, cordons];

const SEVERITIES: Finding["severity"][] = ["blocker", "warning", "note"];

/** Adds to a distribution's proposal the findings and losses that do not depend on the distribution. */
export function assess(
  { plan, facts, findings }: Proposal,
  residents: Residents,
  progress: Progress,
  accepted: readonly string[],
): Inspection {
  const subject = subjectOf(facts, { plan, progress });
  const all = [...findings, ...CHECKS.flatMap((check) => check(subject)), ...residence(residents, subject.evicted)];
  return {
    plan: {
      ...plan,
      losses: [...new Set([...accepted, ...plan.losses, ...lossesOf(subject)])],
      housesUpkeel: residents.bot.length + residents.database.length > 0,
    },
    findings: all.toSorted((a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity)),
  };
}

/** For a new request. A run that is under way holds the lock itself. */
export const lockFinding = (holder: string | undefined): Finding[] =>
  finding("cluster-locked", "blocker", holder ? [holder] : [], (key) => {
    const { message, details } = lockedBy(key);
    return { summary: message, fix: details.fix ?? "" };
  });

/** A blocker does not hold up a retry, which may be all that brings a half-done node to a safe point. */
export function whyApproveAgain(
  approved: Plan,
  { plan, findings }: Inspection,
  occasion: Occasion,
): string | undefined {
  const [blocker] = occasion === "retry" ? [] : blockersOf(findings);
  const newLosses = plan.losses.filter((loss) => !approved.losses.includes(loss));
  if (blocker) return `There is a new blocker. ${blocker.summary}`;
  if (newLosses.length) return `The run would now also lose ${listed(newLosses)}.`;
  if (plan.controlPlanes.toSorted().join() !== approved.controlPlanes.toSorted().join()) {
    return `The control plane is now ${listed(plan.controlPlanes)}.`;
  }
  return planHash(plan) === planHash(approved) ? undefined : "The cluster's limits in upkeel.yaml have changed.";
}
