import { SHARED_CHECKS } from "../checks/all.ts";
import { runChecks } from "../checks/check.ts";
import { blockersOf, bySeverity, type Finding, finding } from "../checks/finding.ts";
import { lossesOf } from "../checks/losses.ts";
import { isHoused, type Residents, residence } from "../checks/residence.ts";
import { prospectOf } from "../checks/subject.ts";
import type { ClusterConfig } from "../config/config.ts";
import type { Occasion, Proposal } from "../distros/driver.ts";
import type { KubeApi } from "../kube/api.ts";
import { type Plan, planHash } from "../planning/plan.ts";
import type { Execution } from "../planning/progress.ts";
import { listed } from "../runtime/words.ts";
import { lockedBy } from "../steps/lock.ts";
import type { Inspection, Review } from "./cluster.ts";

export interface Setting {
  config: ClusterConfig;
  api: KubeApi;
  residents: Residents;
}

/**
 * Adds to a distribution's proposal the findings and losses that do not depend on the distribution. What an earlier
 * approval of the run accepted stays accepted.
 */
export async function assess(proposal: Proposal, setting: Setting, approved?: Execution): Promise<Inspection> {
  const { plan, facts, apiServers } = proposal;
  const { residents } = setting;
  const subject = { ...prospectOf(facts, { plan, progress: approved?.progress ?? new Map() }), ...setting, apiServers };
  const findings = [
    ...(approved ? [] : lockFinding(facts.lockedBy)),
    ...(await Promise.all([proposal.findings, runChecks(SHARED_CHECKS, subject)])).flat(),
    ...residence(residents, subject.evicted),
  ];
  const union = (...lists: (string[] | undefined)[]): string[] => [...new Set(lists.flatMap((list) => list ?? []))];
  return {
    plan: {
      ...plan,
      losses: union(approved?.plan.losses, plan.losses, lossesOf(subject)),
      accepts: union(approved?.plan.accepts, ...findings.map(({ acceptable }) => acceptable)),
      housesUpkeel: isHoused(residents),
    },
    findings: bySeverity(findings),
  };
}

/** For a new request. A run that is under way holds the lock itself. */
const lockFinding = (holder: string | undefined): Finding[] =>
  finding("cluster-locked", "blocker", holder ? [holder] : [], (key) => {
    const { message, details } = lockedBy(key);
    return { summary: message, fix: details.fix ?? "" };
  });

function whyApproveAgain(approved: Plan, { plan, findings }: Inspection): string | undefined {
  const blocker = blockersOf(findings).find(
    ({ acceptable }) => !acceptable?.every((key) => approved.accepts.includes(key)),
  );
  const newLosses = plan.losses.filter((loss) => !approved.losses.includes(loss));
  if (blocker) return `There is a new blocker. ${blocker.summary}`;
  if (newLosses.length) return `The run would now also lose ${listed(newLosses)}.`;
  if (plan.controlPlanes.toSorted().join() !== approved.controlPlanes.toSorted().join()) {
    return `The control plane is now ${listed(plan.controlPlanes)}.`;
  }
  return planHash(plan) === planHash(approved)
    ? undefined
    : "The run's limits, pools or hooks have changed, in upkeel.yaml or for the cluster's storage.";
}

/**
 * No blocker holds up a retry: the failure itself makes some, and the retry may be all that brings a half-done node to
 * a safe point. The steps' own gates still hold.
 */
export function reviewOf(approved: Plan, now: Inspection, occasion: Occasion): Review {
  const inspection =
    occasion === "retry"
      ? {
          plan: { ...now.plan, accepts: approved.accepts },
          findings: now.findings.filter(({ severity }) => severity !== "blocker"),
        }
      : now;
  return { ...inspection, approveAgain: whyApproveAgain(approved, inspection) };
}
