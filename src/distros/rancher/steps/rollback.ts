import type { Handlers, StepContext } from "../../../engine/handler.ts";
import { damage } from "../../../hosts/sealed.ts";
import { MINUTE } from "../../../runtime/clock.ts";
import { jobAction } from "../../../steps/job.ts";
import { revert } from "../node/program.ts";
import {
  clusterReset,
  prepareRestore,
  restoreNode,
  startNode,
  stillRunning,
  stopNode,
  wasReset,
} from "../node/restore.ts";
import { service } from "../node/service.ts";
import { readyToRestart } from "./gates.ts";
import { type Kit, roundOf, textOf, versionOf } from "./kit.ts";
import { wrongProgram } from "./upgrade.ts";

const timeoutMs = 20 * MINUTE;

export function rollbackHandlers(kit: Kit): Handlers {
  const { site, layout, node } = kit;
  const snapshotOf = (context: StepContext): string | undefined =>
    "name" in context.step.params ? layout.snapshot(textOf(context, "name")) : undefined;

  return {
    revert: jobAction(site, {
      timeoutMs,
      ready: (_, context) => readyToRestart(kit, context),
      job: (_, context) => revert(layout, node(context), roundOf(context), versionOf(context)),
      fault: (host, context) => wrongProgram(host, node(context), versionOf(context)),
    }),

    "prepare-restore": jobAction(site, {
      timeoutMs,
      job: (_, context) => prepareRestore(layout, node(context), snapshotOf(context)),
      fault: (host) => host.read(damage([layout.backup(0)])),
    }),

    "stop-node": jobAction(site, {
      timeoutMs,
      job: (_, context) => stopNode(node(context)),
      async fault(host, context) {
        const running = await host.read(stillRunning(node(context)));
        return running && `these still run: ${running}`;
      },
    }),

    "restore-node": jobAction(site, {
      timeoutMs,
      job: (_, context) => restoreNode(layout, node(context), context.plan.serial, snapshotOf(context)),
      fault: (host, context) => wrongProgram(host, node(context), node(context).kubelet),
    }),

    "cluster-reset": jobAction(site, {
      timeoutMs,
      job: (_, context) =>
        clusterReset(layout, node(context), context.plan.serial, textOf(context, "name"), context.attempt),
      fault: async (host, { plan }) =>
        (await host.read(wasReset(layout, plan.serial))) ? undefined : "the reset did not report success",
    }),

    "start-node": jobAction(site, {
      timeoutMs,
      job: (_, context) => startNode(node(context)),
      fault: async (host, context) =>
        (await host.read(service(node(context)))).state.startsWith("inactive")
          ? "its service is still held"
          : undefined,
    }),
  };
}
