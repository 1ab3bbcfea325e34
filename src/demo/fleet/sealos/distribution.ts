import type { Distribution } from "../distribution.ts";
import { populate } from "../populate.ts";
import { sealosAnswers } from "./answers.ts";
import { Installation, type SealosSpec } from "./installation.ts";
import { kubeadmJobs } from "./kubeadm-jobs.ts";
import { ownJobs } from "./own-jobs.ts";

/** For one cluster's `distribution`. `installation` is its state, to be read, or changed as a fault. */
export function simulateSealos(given: SealosSpec = {}): Distribution & { installation: Installation } {
  const installation = new Installation(given);
  return {
    name: "sealos",
    installation,
    populate(world, spec) {
      populate(world, spec);
      installation.setUp(spec, world.machines.values());
    },
    answers: sealosAnswers(installation),
    programs: { ...kubeadmJobs(installation), ...ownJobs(installation) },
  };
}
