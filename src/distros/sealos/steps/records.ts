import type { Handlers, StepContext } from "../../../engine/handler.ts";
import { oldest } from "../../../facts/version.ts";
import type { Host } from "../../../hosts/host.ts";
import { MINUTE } from "../../../runtime/clock.ts";
import { jobAction } from "../../../steps/job.ts";
import { kubeadmTraces } from "../../kubeadm/node/machine.ts";
import type { Kit } from "../../kubeadm/steps/kit.ts";
import { controlPlanesOf } from "../../rollout/basis.ts";
import { imageOf, setupOf } from "../basis.ts";
import { heldImages } from "../node/cluster-image.ts";
import { clusterfileOf, type Entry, readClusterfile, recordVersion } from "../node/clusterfile.ts";
import { outdatedIdentities, reissueIdentities } from "../node/identities.ts";
import { alignRootfs, rootfsOf, staleInRootfs } from "../node/installation.ts";
import { isHeld } from "../releases.ts";

const timeoutMs = 15 * MINUTE;

const KUBERNETES = "/etc/kubernetes";

/** The steps that keep what sealos knows of the cluster true. */
export function recordHandlers({ site, basis, layout }: Kit): Handlers {
  const setup = setupOf(basis);
  const [path, rootfs] = [clusterfileOf(setup.name), rootfsOf(setup.name)];
  const masters = controlPlanesOf(basis).map(({ name }) => name);

  /** Read from the manifests, so that it holds after any rollback. A node that joins may lead no API server. */
  async function controlPlaneVersion(): Promise<string> {
    const traces = await Promise.all(masters.map((name) => site.host(name).read(kubeadmTraces(layout.root))));
    return oldest(traces.flatMap(({ images }) => images));
  }

  async function entryFor(host: Host, { step }: StepContext): Promise<Entry> {
    const version = await controlPlaneVersion();
    const entry = { image: imageOf(setup, version), version, container: `${setup.name}-${version}`, mounts: false };
    if (step.target !== setup.keeper) {
      const keepers = masters.includes(setup.keeper)
        ? await site.host(setup.keeper).read(readClusterfile(path))
        : "absent";
      return { ...entry, mountPoint: typeof keepers === "string" ? undefined : keepers.mountPoint };
    }
    // A rollback must not depend on pulling the old image, where it was another machine's sealos that had it.
    const isGone = version === setup.version && !isHeld(await host.read(heldImages), entry.image);
    return isGone ? { ...entry, mountPoint: setup.mountPoint } : { ...entry, mounts: true };
  }

  return {
    "record-version": jobAction(site, {
      timeoutMs,
      job: async (host, context) => recordVersion(layout, path, await entryFor(host, context)),
      async fault(host, { step }) {
        const [file, version] = await Promise.all([host.read(readClusterfile(path)), controlPlaneVersion()]);
        // sealos can be told not to copy its state to the other masters.
        if (file === "absent" && step.target !== setup.keeper) return undefined;
        if (typeof file === "string") return `${path} is ${file}`;
        if (file.others) return `${path} has more than one rootfs mount`;
        return file.version === version ? undefined : `${path} says ${file.version}`;
      },
    }),

    "align-rootfs": jobAction(site, {
      timeoutMs,
      job: () => alignRootfs(rootfs),
      async fault(host) {
        const stale = await host.read(staleInRootfs(rootfs));
        return stale ? `the rootfs still has another ${stale}` : undefined;
      },
    }),

    "reissue-identities": jobAction(site, {
      timeoutMs,
      job: () => reissueIdentities(KUBERNETES),
      async fault(host) {
        const outdated = await host.read(outdatedIdentities(KUBERNETES));
        return outdated ? `these are as they were: ${outdated}` : undefined;
      },
    }),
  };
}
