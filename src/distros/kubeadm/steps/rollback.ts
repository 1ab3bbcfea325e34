import { z } from "zod";
import type { Handlers, StepContext } from "../../../engine/handler.ts";
import { kubeletService } from "../../../hosts/kubelet.ts";
import { damage } from "../../../hosts/sealed.ts";
import { setImage } from "../../../kube/images.ts";
import { findWorkload, workloadPath } from "../../../kube/workloads.ts";
import { MINUTE, SECOND } from "../../../runtime/clock.ts";
import { NotYet } from "../../../runtime/wait.ts";
import { jobAction } from "../../../steps/job.ts";
import { remains } from "../node/remains.ts";
import { preparedData, prepareRestore, restoreNode, startNode, stillRunning, stopNode } from "../node/restore.ts";
import { revertKubelet, revertManifests } from "../node/revert.ts";
import { readyToRestart } from "./gates.ts";
import type { Kit } from "./kit.ts";
import { wrongKubelet } from "./upgrade.ts";

const timeoutMs = 15 * MINUTE;

const revertOf = ({ step }: StepContext) =>
  z.object({ round: z.number(), version: z.string().optional() }).parse(step.params);

export function rollbackHandlers(kit: Kit): Handlers {
  const { site, layout, node } = kit;
  return {
    revert: jobAction(site, {
      timeoutMs,
      ready: async (_, context) => (revertOf(context).version ? readyToRestart(kit, context) : undefined),
      job: (_, context) => revertKubelet(layout, node(context), revertOf(context).round, revertOf(context).version),
      async fault(host, context) {
        const { round, version } = revertOf(context);
        if (round === 0 && (await host.read(remains(layout))).configChanged)
          return "the kubelet's config is not the backup's";
        return version && wrongKubelet(host, version);
      },
    }),

    "revert-manifests": jobAction(site, {
      timeoutMs,
      ready: (_, context) => readyToRestart(kit, context),
      job: (_, context) => revertManifests(layout, node(context)),
      fault: async (host) =>
        (await host.read(remains(layout))).manifestsChanged ? "its manifests are not the backup's" : undefined,
    }),

    // The older kubeadm refuses to migrate CoreDNS down, so it has to find its own version there.
    "revert-coredns": {
      async observe({ step }) {
        const dns = await findWorkload(site.api, "Deployment", "kube-system", "coredns");
        return !dns || dns.image === step.params.image ? "done" : new NotYet(`its image is ${dns.image}`);
      },
      apply: (context) =>
        context.wait({ what: "CoreDNS's Deployment", timeoutMs, everyMs: SECOND }, () =>
          setImage(
            site.api,
            workloadPath("Deployment", "kube-system", "coredns"),
            z.string().parse(context.step.params.image),
          ),
        ),
    },

    "prepare-restore": jobAction(site, {
      timeoutMs,
      job: (_, context) =>
        prepareRestore(layout, node(context), context.plan.serial, z.string().parse(context.step.params.name)),
      fault: (host, context) =>
        host.read(damage([node(context).controlPlane ? preparedData(layout, context.plan.serial) : layout.backup(0)])),
    }),

    "stop-node": jobAction(site, {
      timeoutMs,
      job: (_, { step }) => stopNode(layout, step.target),
      async fault(host, { step }) {
        const running = await host.read(stillRunning(layout, step.target));
        return running && `these still run: ${running}`;
      },
    }),

    "restore-node": jobAction(site, {
      timeoutMs,
      job: (_, context) => restoreNode(layout, node(context), context.plan.serial),
      async fault(host, context) {
        const { configChanged, manifestsChanged } = await host.read(remains(layout));
        return configChanged || manifestsChanged
          ? "its files are not the backup's"
          : wrongKubelet(host, node(context).kubelet);
      },
    }),

    "start-node": jobAction(site, {
      timeoutMs,
      job: () => startNode,
      fault: async (host) =>
        (await host.read(kubeletService)).state.startsWith("inactive") ? "the kubelet is still held" : undefined,
    }),
  };
}
