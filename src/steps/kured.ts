import { z } from "zod";
import type { Action, StepContext } from "../engine/handler.ts";
import { send } from "../kube/calls.ts";
import { findWorkload, workloadPath } from "../kube/workloads.ts";
import { MINUTE, SECOND } from "../runtime/clock.ts";
import { NotYet } from "../runtime/wait.ts";
import type { Site } from "./site.ts";

/** kured reboots no node while this annotation of its DaemonSet names another: https://kured.dev/docs/operation/ */
const LOCK = "weave.works/kured-node-lock";
const OURS = JSON.stringify({ nodeID: "upkeel" });

const params = z.object({ namespace: z.string(), name: z.string(), hold: z.boolean() });

/** Takes kured's lock, once any reboot of its own is over, or gives it back. */
export function kuredAction(site: Site): Action {
  async function look({ step }: StepContext) {
    const { namespace, name, hold } = params.parse(step.params);
    const kured = await findWorkload(site.api, "DaemonSet", namespace, name);
    const held = kured?.annotations[LOCK];
    return { kured, hold, held, done: !kured || (held === OURS) === hold };
  }

  return {
    observe: async (context) => ((await look(context)).done ? "done" : new NotYet("kured's lock is unchanged")),
    apply: (context) =>
      context.wait({ what: "kured's lock", timeoutMs: 30 * MINUTE, everyMs: 2 * SECOND }, async () => {
        const { kured, hold, held, done } = await look(context);
        if (done || !kured) return undefined;
        if (hold && held?.includes('"nodeID"')) return new NotYet(`it is held: ${held}`);
        const metadata = { resourceVersion: kured.resourceVersion, annotations: { [LOCK]: hold ? OURS : null } };
        await send(site.api, {
          method: "PATCH",
          path: workloadPath("DaemonSet", kured.namespace, kured.name),
          body: { metadata },
        });
        return undefined;
      }),
  };
}
