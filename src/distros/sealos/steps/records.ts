import type { Handlers, StepContext } from "../../../engine/handler.ts";
import { oldest } from "../../../facts/version.ts";
import { MINUTE } from "../../../runtime/clock.ts";
import { jobAction } from "../../../steps/job.ts";
import { kubeadmTraces } from "../../kubeadm/node/machine.ts";
import { hasAdminBinding } from "../../kubeadm/steps/gates.ts";
import type { Kit } from "../../kubeadm/steps/kit.ts";
import { controlPlanesOf } from "../../rollout/basis.ts";
import { imageOf, setupOf, versionsIn } from "../basis.ts";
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
  /** Absent from a rollback if it was confirmed off. */
  const keeper = masters.find((name) => name === setup.keeper);

  /** Read from the manifests, so that it holds after any rollback. A node that joins may lead no API server. */
  async function controlPlaneVersion(): Promise<string> {
    const traces = await Promise.all(masters.map((name) => site.host(name).read(kubeadmTraces(layout.root))));
    return oldest(traces.flatMap(({ images }) => images));
  }

  /** A rollback must not depend on a pull. Without the image of the version before, it puts back what the file said. */
  async function wanted(): Promise<{ version: string; asItWas: boolean }> {
    const version = await controlPlaneVersion();
    if (!keeper || versionsIn(basis).includes(version)) return { version, asItWas: false };
    const asItWas = !isHeld(await site.host(keeper).read(heldImages), imageOf(setup, version));
    return { version: asItWas ? setup.version : version, asItWas };
  }

  async function entryFor({ step }: StepContext): Promise<Entry> {
    const { version, asItWas } = await wanted();
    const entry = { image: imageOf(setup, version), version, container: `${setup.name}-${version}`, mounts: false };
    if (asItWas) return { ...entry, mountPoint: setup.mountPoint };
    if (step.target === keeper) return { ...entry, mounts: true };
    const keepers = keeper ? await site.host(keeper).read(readClusterfile(path)) : "absent";
    return { ...entry, mountPoint: typeof keepers === "string" ? undefined : keepers.mountPoint };
  }

  const reissue = jobAction(site, {
    timeoutMs,
    job: () => reissueIdentities(KUBERNETES),
    async fault(host) {
      const outdated = await host.read(outdatedIdentities(KUBERNETES));
      return outdated ? `these are as they were: ${outdated}` : undefined;
    },
  });

  return {
    "record-version": jobAction(site, {
      timeoutMs,
      job: async (_, context) => recordVersion(layout, path, await entryFor(context)),
      async fault(host, { step, remark }) {
        const [file, { version, asItWas }] = await Promise.all([host.read(readClusterfile(path)), wanted()]);
        if (asItWas && step.target === keeper)
          remark(
            `The Clusterfile names ${setup.image} again, as before the run: sealos on ${keeper} has no image of the version that the control plane is back on.`,
          );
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

    "reissue-identities": {
      ...reissue,
      async observe(context) {
        if (!(await site.host(context.step.target).read(outdatedIdentities(KUBERNETES)))) return "done";
        if (await hasAdminBinding(site.api)) return reissue.observe(context);
        context.remark(
          `The client certificates of ${context.step.target} stay as they are: there is no binding kubeadm:cluster-admins to give new ones their rights.`,
        );
        return "done";
      },
    },
  };
}
