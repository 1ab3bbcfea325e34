import { z } from "zod";
import type { Handlers, StepContext } from "../../../engine/handler.ts";
import { stageBinaries } from "../../../hosts/binaries.ts";
import type { Host } from "../../../hosts/host.ts";
import { damage } from "../../../hosts/sealed.ts";
import { MINUTE } from "../../../runtime/clock.ts";
import { jobAction } from "../../../steps/job.ts";
import { type Kit, versionOf } from "../../kubeadm/steps/kit.ts";
import { imageOf, setupOf } from "../basis.ts";
import {
  binarySums,
  loadRegistry,
  registryArchive,
  registryGap,
  unpacked,
  unpackImage,
} from "../node/cluster-image.ts";
import { rootfsOf } from "../node/installation.ts";

const timeoutMs = 30 * MINUTE;

const namesOf = ({ step }: StepContext): string[] => z.array(z.string()).parse(step.params.names);

export function stagingHandlers({ site, basis, layout }: Kit): Handlers {
  const setup = setupOf(basis);
  const rootfs = rootfsOf(setup.name);

  /** Through the bot, since nodes can log in to each other only with what the Clusterfile holds. */
  async function fromKeeper(host: Host, { step }: StepContext, paths: readonly string[]): Promise<void> {
    if (step.target === setup.keeper) return;
    for (const path of paths) await site.host(setup.keeper).copy(path, host, path);
  }

  return {
    "stage-cluster-image": jobAction(site, {
      timeoutMs,
      job: (_, context) => unpackImage(layout, imageOf(setup, versionOf(context)), versionOf(context)),
      fault: (host, context) => host.read(damage([unpacked(layout, versionOf(context))])),
    }),

    "stage-registry": jobAction(site, {
      timeoutMs,
      prepare: (host, context) => fromKeeper(host, context, [registryArchive(layout, versionOf(context))]),
      job: (_, context) => loadRegistry(layout, rootfs, versionOf(context)),
      fault: (host, context) => host.read(registryGap(layout, rootfs, versionOf(context))),
    }),

    "stage-binaries": jobAction(site, {
      timeoutMs,
      prepare: (host, context) =>
        fromKeeper(
          host,
          context,
          namesOf(context).map((name) => `${layout.staged(versionOf(context))}/${name}`),
        ),
      async job(_, context) {
        const version = versionOf(context);
        const sums = await site.host(setup.keeper).read(binarySums(layout, version));
        const binaries = namesOf(context).map((name) => ({ name, sha256: z.string().parse(sums.get(name)) }));
        return stageBinaries(layout.staged(version), version, binaries);
      },
      fault: (host, context) => host.read(damage([layout.staged(versionOf(context))])),
    }),
  };
}
