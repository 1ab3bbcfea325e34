import type { Check } from "../../../checks/check.ts";
import { finding } from "../../../checks/finding.ts";
import { namesOf } from "../../rollout/subject.ts";
import type { Subject } from "./subject.ts";

export const setUp: Check<Subject> = {
  about: "how the nodes were set up",
  finds: {
    "patches-missing": "A control-plane node lacks the `patches` directory.",
    "version-owned-elsewhere": "The cluster is configured as `kubeadm`, but sealos set the nodes up.",
  },
  run({ basis, reached }) {
    const unpatched = reached.filter(({ node, machine }) => basis.patches && node.controlPlane && !machine.hasPatches);
    return [
      ...finding("patches-missing", "blocker", namesOf(unpatched), (names) => ({
        summary: `${basis.patches} is not on ${names}, so kubeadm would write its manifests unpatched.`,
        fix: "Copy the directory there, or correct `patches`.",
      })),
      ...finding(
        "version-owned-elsewhere",
        "blocker",
        namesOf(reached.filter(({ machine }) => machine.setUpBy && machine.setUpBy !== basis.cluster.distribution)),
        (names) => ({
          summary: `${names}: set up by sealos, which keeps its own record of the version and would not know of this upgrade.`,
          fix: "Set `distribution: sealos` for this cluster, or leave `distribution` out.",
        }),
      ),
    ];
  },
};
