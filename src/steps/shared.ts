import type { Handlers } from "../engine/handler.ts";
import { baseline } from "./baseline.ts";
import { uncordonAction } from "./cordon.ts";
import { drain } from "./drain.ts";
import { kuredAction } from "./kured.ts";
import { lock, unlock } from "./lock.ts";
import { nodeGate } from "./node-gate.ts";
import type { Site } from "./site.ts";
import { storageGate } from "./storage.ts";
import { tidyAction } from "./tidy.ts";
import { verify } from "./verify.ts";
import { workloadGate } from "./workloads.ts";

/** The handlers that any distribution's plans may use. */
export const sharedHandlers = (site: Site): Handlers => ({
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
