import type { OpenDriver } from "../driver.ts";
import { KUBEADM_CHECKS } from "../kubeadm/checks/all.ts";
import { images } from "../kubeadm/checks/sources.ts";
import { kubeadmDriver } from "../kubeadm/driver.ts";
import type { Variant } from "../kubeadm/variant.ts";
import { SEALOS_CHECKS } from "./checks.ts";
import { SEALOS_JOBS } from "./node/upgrade.ts";
import { withSealos } from "./plan.ts";
import { completeNodes, sealosBasis } from "./propose.ts";
import { recordHandlers } from "./steps/records.ts";
import { stagingHandlers } from "./steps/staging.ts";

/**
 * kubeadm, with binaries and images from the cluster image. `sealos run` is not used for the upgrade: it is one step,
 * with no drain, gate or way back. sealos only fetches and mounts the image.
 */
export const openSealos: OpenDriver = (config, access, clock) => {
  const variant: Variant = {
    basisFor: (facts, wanted) => sealosBasis(config, access, facts, wanted),
    complete: (basis, facts) => completeNodes(access, clock, basis, facts),
    amend: withSealos,
    // Nodes are not asked to reach the registry that kubeadm names.
    checks: [...KUBEADM_CHECKS.filter((check) => check !== images), ...SEALOS_CHECKS],
    jobs: SEALOS_JOBS,
    handlers: (kit) => ({ ...stagingHandlers(kit), ...recordHandlers(kit) }),
  };
  return kubeadmDriver(variant, config, access, clock);
};
