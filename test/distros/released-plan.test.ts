import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { planHash, planSchema } from "../../src/planning/plan.ts";
import { allOn, isJob, NEW, OLD, rig } from "../simulation/rig.ts";

// Written by the first release of plan format 1, for the rig's default cluster. Never regenerate it.
const { plan, hash } = JSON.parse(readFileSync(new URL("released-plan.json", import.meta.url), "utf8"));

test("a plan that an earlier release stored keeps its approval and its progress, and can be restored from", async () => {
  expect(planHash(planSchema.parse(plan))).toBe(hash);
  const { runOf, when, versions, jobs } = rig();
  const [run, stopping] = [runOf(plan), new AbortController()];
  when(isJob("swap", "w1"), () => stopping.abort());
  expect(await run.carryOut({ stop: stopping.signal })).toEqual({ result: "stopped" });
  await run.finish("resume");
  expect([versions(), jobs("swap").map(({ node }) => node)]).toEqual([allOn(NEW), ["w1", "w2", "cp1"]]);
  run.history[0].plan = planSchema.parse(plan);
  await run.rollBack("restore");
  expect(versions()).toEqual(allOn(OLD));
});
