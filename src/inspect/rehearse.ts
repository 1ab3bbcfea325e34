import { randomUUID } from "node:crypto";
import pLimit from "p-limit";
import { notChecked } from "../checks/check.ts";
import { blockersOf, bySeverity, type Finding } from "../checks/finding.ts";
import { UNFENCED } from "../hosts/host.ts";
import type { Lane, Plan } from "../planning/plan.ts";
import type { StepRecord } from "../planning/progress.ts";
import type { Log } from "../runtime/log.ts";
import type { Workshop } from "./carry-out.ts";
import { carryOut } from "./carry-out.ts";
import type { Failure, Inspection } from "./cluster.ts";

const blockerOf = ({ target, title, message, cause, evidence, fix }: Failure): Finding => ({
  id: cause?.kind ?? "staging-failed",
  severity: "blocker",
  summary: [`${target}: ${cause?.summary ?? message}`, evidence[0]].filter(Boolean).join(" "),
  fix: fix ?? `Mend what made "${title}" fail.`,
});

/** Stages with no run, lock or database. Each node is tried to its own first failure, so that one pass finds them all. */
export async function rehearse(workshop: Workshop, inspection: Inspection, log: Log): Promise<Inspection> {
  const skipped = blockersOf(inspection.findings).find(
    ({ id }) => id === "cluster-locked" || id === "node-unreachable" || id === "wrong-machine",
  );
  if (skipped)
    return { ...inspection, findings: [...inspection.findings, notChecked("by dry starts", skipped.summary)] };

  const key = `dry-start-${randomUUID()}`;
  const never = new AbortController().signal;
  const found: Finding[] = [];

  async function eachNodeOf(plan: Plan): Promise<void> {
    for (const stage of plan.stages) {
      const journal = {
        confirmLease: async () => {},
        async record(_: string, { state, note }: StepRecord) {
          if (state === "done" && note)
            found.push({ id: "dry-start-remark", severity: "warning", summary: note, fix: "Check this by hand." });
        },
      };
      const work = {
        key,
        epoch: UNFENCED,
        journal,
        progress: new Map(),
        stagingOnly: true,
        stop: never,
        abort: never,
        log,
      };
      const limit = pLimit(stage.limit);
      const rehearseLane = async (lane: Lane): Promise<void> => {
        const outcome = await carryOut(workshop, { ...work, plan: { ...plan, stages: [{ ...stage, lanes: [lane] }] } });
        if (outcome.result === "failed") found.push(blockerOf(outcome.failure));
      };
      await Promise.all(stage.lanes.map((lane) => limit(rehearseLane, lane)));
    }
  }

  const { staging, cleanUp } = workshop.driver.rehearsal(inspection.plan);
  await eachNodeOf(staging);
  await eachNodeOf(cleanUp);
  return { ...inspection, findings: bySeverity([...found, ...inspection.findings]) };
}
