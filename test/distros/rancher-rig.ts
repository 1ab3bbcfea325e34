import { simulateRancher } from "../../src/demo/fleet/rancher/rancher.ts";
import { nodesOf, rig } from "../simulation/rig.ts";

export const [OLD, NEW] = ["v1.29.4+rke2r1", "v1.30.8+rke2r1"];

/** The `rig` of a simulated RKE2 cluster, or of k3s if its version says so. `rancher` is the distribution's own spec. */
export function rancherRig({ version = OLD, nodes = nodesOf(1, 2), rancher = {}, ...spec } = {}) {
  const distribution = simulateRancher({ flavour: version.includes("k3s") ? "k3s" : "rke2", ...rancher });
  const { installation } = distribution;
  const made = rig({ version, nodes, distribution, ...spec });
  return {
    ...made,
    spec: installation.spec,
    node: (name) => installation.of({ name }),
    /** Changes config.yaml, and restarts nothing. */
    edit: (name, settings) => Object.assign(installation.of({ name }).settings, settings),
    swapped: () => made.jobs("swap").map(({ node }) => node),
  };
}
