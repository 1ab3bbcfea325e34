import { z } from "zod";
import type { Action, StepContext } from "../engine/handler.ts";
import { layoutOf } from "../hosts/layout.ts";
import { damage } from "../hosts/sealed.ts";
import { MINUTE, SECOND } from "../runtime/clock.ts";
import { NotYet } from "../runtime/wait.ts";
import type { Site } from "./site.ts";

const params = z.object({ name: z.string(), from: z.string() });

/** Copies a sealed snapshot from another node. `files` ends with the seal, so that a broken-off copy never counts. */
export function copySnapshot(site: Site, files: readonly string[]): Action {
  const folderOf = ({ step }: StepContext): string => layoutOf(site.key).snapshot(params.parse(step.params).name);
  return {
    async observe(context) {
      const wrong = await site.host(context.step.target).read(damage([folderOf(context)]));
      return wrong === undefined ? "done" : new NotYet(wrong);
    },
    apply: (context) =>
      context.wait({ what: "the snapshot to be copied", timeoutMs: 20 * MINUTE, everyMs: SECOND }, async () => {
        const from = site.host(params.parse(context.step.params).from);
        for (const file of files) {
          const path = `${folderOf(context)}/${file}`;
          await site.guard();
          await from.copy(path, site.host(context.step.target), path);
        }
      }),
  };
}
