import type { Handlers } from "../engine/handler.ts";
import { baseline } from "./baseline.ts";
import { uncordonAction } from "./cordon.ts";
import { drain } from "./drain.ts";
import type { HookSetting } from "./hooks/handlers.ts";
import { hookHandlers } from "./hooks/handlers.ts";
import { kuredAction } from "./kured.ts";
import { lock, unlock } from "./lock.ts";
import { nodeGate } from "./node-gate.ts";
import type { Site } from "./site.ts";
import { canaryStillWell, soak } from "./soak.ts";
import { storageGate } from "./storage.ts";
import { tidyAction } from "./tidy.ts";
import { verify } from "./verify.ts";
import { workloadGate } from "./workloads.ts";

/** The handlers that any distribution's plans may use. */
export const sharedHandlers = (site: Site, hooks: HookSetting): Handlers => ({
  ...hookHandlers(site, hooks),
  soak: soak(site),
  // The engine asks the step's question. What is left is to see that the canary is still well.
  "go-ahead": canaryStillWell(site),
  remark: async ({ step, remark }) => remark(String(step.params.text)),
  lock: lock(site),
  baseline: baseline(site),
  kured: kuredAction(site),
  "gate-storage": storageGate(site),
  drain: drain(site),
  "gate-node": nodeGate(site),
  uncordon: uncordonAction(site),
  "gate-workloads": workloadGate(site),
  verify: verify(site),
  tidy: tidyAction(site),
  unlock: unlock(site),
});
