import type { Check } from "../../checks/check.ts";
import type { ClusterConfig } from "../../config/config.ts";
import type { Handlers } from "../../engine/handler.ts";
import type { WantedVersion } from "../../facts/version.ts";
import type { Access } from "../../hosts/access.ts";
import type { Plan } from "../../planning/plan.ts";
import { resolveRelease } from "../releases.ts";
import type { Basis } from "./basis.ts";
import { KUBEADM_CHECKS } from "./checks/all.ts";
import type { Subject } from "./checks/subject.ts";
import type { KubeadmFacts } from "./facts.ts";
import { JOBS, type Jobs } from "./node/upgrade.ts";
import { basisFor, checksumsFor } from "./propose.ts";
import type { Kit } from "./steps/kit.ts";

/** All that differs between the distributions that kubeadm upgrades. */
export interface Variant {
  basisFor(facts: KubeadmFacts, wanted: WantedVersion): Promise<Basis>;
  /** Fills in what depends on the nodes, in a new basis and in each revised one. */
  complete(basis: Basis, facts: KubeadmFacts): Promise<Basis>;
  /** Adds its own stages to an upgrade, a rehearsal's staging, a revert or a restore. */
  amend(plan: Plan): Plan;
  checks: readonly Check<Subject>[];
  jobs: Jobs;
  /** For its own steps, and in place of kubeadm's. */
  handlers(kit: Kit): Handlers;
}

export const plainKubeadm = (config: ClusterConfig, { releases }: Access): Variant => ({
  basisFor: (facts, wanted) =>
    basisFor(config, facts, {
      distribution: "kubeadm",
      wanted,
      resolve: (version, arch) => resolveRelease(releases, version, arch),
    }),
  complete: async (basis) => ({ ...basis, checksums: await checksumsFor(releases, basis) }),
  amend: (plan) => plan,
  checks: KUBEADM_CHECKS,
  jobs: JOBS,
  handlers: () => ({}),
});
