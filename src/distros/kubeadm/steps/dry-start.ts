import { z } from "zod";
import type { Handlers, StepContext } from "../../../engine/handler.ts";
import { imageVersion } from "../../../facts/version.ts";
import type { Host } from "../../../hosts/host.ts";
import { findSystemConfig } from "../../../kube/system.ts";
import { findWorkload } from "../../../kube/workloads.ts";
import { MINUTE } from "../../../runtime/clock.ts";
import { jobAction } from "../../../steps/job.ts";
import { flagsToDrop } from "../migrations.ts";
import { type DryStart, dropFlags, dryStart, dryStartGaps, filesStillWithFlags } from "../node/dry-start.ts";
import { machine } from "../node/machine.ts";
import { configToCome } from "../own-settings.ts";
import { type Kit, versionOf } from "./kit.ts";

const timeoutMs = 10 * MINUTE;

const parts = z.object({ version: z.string(), kubelet: z.boolean(), controlPlane: z.boolean(), coreDns: z.boolean() });

const namesOf = ({ step }: StepContext): string[] => z.array(z.string()).parse(step.params.names);

export function dryStartHandlers({ site, basis, layout, node }: Kit): Handlers {
  // Read now and not when the plan was made: a Retry has to see what was mended, and these can hold secrets.
  async function inputs(host: Host, context: StepContext): Promise<DryStart> {
    const { version, kubelet, controlPlane, coreDns } = parts.parse(context.step.params);
    const { name, deadFlags } = node(context);
    const [own, shared, kubeadm, dns] = await Promise.all([
      kubelet ? host.read(machine(basis.patches)) : undefined,
      kubelet ? findSystemConfig(site.api, "kubelet-config") : undefined,
      controlPlane ? findSystemConfig(site.api, "kubeadm-config") : undefined,
      coreDns ? findWorkload(site.api, "Deployment", "kube-system", "coredns") : undefined,
    ]);
    const config = own && JSON.stringify(configToCome(own.kubeletConfig, shared?.kubelet ?? ""));
    return {
      version,
      kubelet: config ? { config, dropped: flagsToDrop(deadFlags, version) } : undefined,
      controlPlane: kubeadm && {
        configuration: kubeadm.ClusterConfiguration ?? "",
        version,
        node: name,
        patches: basis.patches,
      },
      coreDns: dns && imageVersion(dns.image)?.slice(1),
    };
  }

  return {
    "dry-start": jobAction(site, {
      timeoutMs,
      job: async (host, context) => dryStart(layout, await inputs(host, context)),
      async fault(host, context) {
        const gaps = await host.read(dryStartGaps(layout, versionOf(context)));
        if (gaps) context.remark(`Not tried on ${context.step.target}: ${gaps.split("\n").join("; ")}`);
        return gaps === undefined ? "it left no verdict" : undefined;
      },
    }),

    "drop-flags": jobAction(site, {
      timeoutMs,
      job: (_, context) => dropFlags(namesOf(context)),
      async fault(host, context) {
        const files = await host.read(filesStillWithFlags(namesOf(context)));
        return files ? `the flags are still in ${files}` : undefined;
      },
    }),
  };
}
