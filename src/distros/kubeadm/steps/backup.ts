import { z } from "zod";
import type { Handlers, StepContext } from "../../../engine/handler.ts";
import type { Host } from "../../../hosts/host.ts";
import { damage } from "../../../hosts/sealed.ts";
import { findSystemConfig } from "../../../kube/system.ts";
import { MINUTE } from "../../../runtime/clock.ts";
import { NotYet } from "../../../runtime/wait.ts";
import { copySnapshot } from "../../../steps/copy-snapshot.ts";
import { jobAction } from "../../../steps/job.ts";
import { backUp, type Extras, type Patches } from "../node/backup.ts";
import { etcdHealth, SNAPSHOT_FILES, snapshotEtcd } from "../node/etcd.ts";
import { machine } from "../node/machine.ts";
import { ownSettings } from "../own-settings.ts";
import type { Kit } from "./kit.ts";

const timeoutMs = 20 * MINUTE;

const roundOf = ({ step }: StepContext): number => z.number().parse(step.params.round);

const nameOf = ({ step }: StepContext): string => z.string().parse(step.params.name);

/** Worked out when they are needed and not in the plan, because a kubelet's config can hold secrets. */
export async function patchesFor({ site, basis }: Kit, host: Host): Promise<Patches> {
  const [{ kubeletConfig }, shared] = await Promise.all([
    host.read(machine(basis.patches)),
    findSystemConfig(site.api, "kubelet-config"),
  ]);
  const own = kubeletConfig && JSON.stringify(ownSettings(kubeletConfig, shared?.kubelet ?? ""));
  return { directory: basis.patches, ownSettings: own || undefined };
}

export function backupHandlers(kit: Kit): Handlers {
  const { site, basis, layout, node } = kit;
  const extras = async (host: Host, context: StepContext): Promise<Extras> => ({
    patches: await patchesFor(kit, host),
    basis: node(context).controlPlane ? JSON.stringify(basis) : undefined,
  });

  const snapshotDamage = (host: Host, context: StepContext) => host.read(damage([layout.snapshot(nameOf(context))]));

  return {
    "back-up": jobAction(site, {
      timeoutMs,
      job: async (host, context) =>
        backUp(layout, context.step.target, roundOf(context), roundOf(context) ? {} : await extras(host, context)),
      fault: (host, context) => host.read(damage([layout.backup(roundOf(context))])),
    }),

    snapshot: jobAction(site, {
      timeoutMs,
      async ready(host) {
        const { members } = await host.read(etcdHealth(layout));
        return members.some(({ healthy }) => healthy) ? undefined : new NotYet("etcd does not answer");
      },
      job: (_, context) => snapshotEtcd(layout, nameOf(context)),
      fault: snapshotDamage,
    }),

    "copy-snapshot": copySnapshot(site, SNAPSHOT_FILES),
  };
}
