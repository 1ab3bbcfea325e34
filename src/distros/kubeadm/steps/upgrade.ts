import { z } from "zod";
import type { Handlers, StepContext } from "../../../engine/handler.ts";
import type { Host } from "../../../hosts/host.ts";
import { kubeletService } from "../../../hosts/kubelet.ts";
import { serverVersion } from "../../../kube/system.ts";
import { MINUTE } from "../../../runtime/clock.ts";
import { jobAction } from "../../../steps/job.ts";
import { kubeadmTraces } from "../node/machine.ts";
import { patchesFor } from "./backup.ts";
import { readyToRestart } from "./gates.ts";
import { type Kit, versionOf } from "./kit.ts";

const commandOf = ({ step }: StepContext) =>
  z.enum(["apply", "node", "kubelet-config", "apply-older"]).parse(step.params.command);

export async function wrongKubelet(host: Host, version: string): Promise<string | undefined> {
  const { installed } = await host.read(kubeletService);
  return installed === version ? undefined : `the kubelet on disk is ${installed ?? "not one that runs"}`;
}

export const wrongManifests = (images: readonly string[], version: string): string | undefined =>
  images.length && images.every((image) => image === version)
    ? undefined
    : `its manifests are on ${[...new Set(images)].join(" and ") || "no version"}`;

export function upgradeHandlers(kit: Kit): Handlers {
  const { site, basis, layout, node, jobs } = kit;
  return {
    kubeadm: jobAction(site, {
      // kubeadm allows each of four static pods five minutes.
      timeoutMs: 25 * MINUTE,
      async ready(_, context) {
        // kubeadm gives up at once on an API that is away. This throws a transient error, and so the start waits.
        await serverVersion(site.api);
        return commandOf(context) === "kubelet-config" ? undefined : readyToRestart(kit, context);
      },
      async job(host, context) {
        const [command, version] = [commandOf(context), versionOf(context)];
        const binaries = command === "apply-older" ? `${layout.backup(0)}/bin` : layout.staged(version);
        const systemAccepted = context.plan.accepts.some((key) => /^(kernel-unsupported|cgroup-v1-refused) /.test(key));
        const patches = context.attempt > 1 ? await patchesFor(kit, host) : undefined;
        return jobs.kubeadmUpgrade(layout, basis, node(context), {
          command,
          version,
          binaries,
          systemAccepted,
          patches,
        });
      },
      async fault(host, context) {
        const { images, configWritten } = await host.read(kubeadmTraces(`${layout.backup(0)}/SHA256SUMS`));
        if (!configWritten) return "the kubelet's config was not written";
        return node(context).controlPlane ? wrongManifests(images, versionOf(context)) : undefined;
      },
    }),

    swap: jobAction(site, {
      timeoutMs: 15 * MINUTE,
      ready: (_, context) => readyToRestart(kit, context),
      job: (_, context) => jobs.swapKubelet(layout, node(context), versionOf(context)),
      fault: (host, context) => wrongKubelet(host, versionOf(context)),
    }),
  };
}
