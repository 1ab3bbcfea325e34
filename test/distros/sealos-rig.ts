import { simulateSealos } from "../../src/demo/fleet/sealos/distribution.ts";
import { nodesOf, rig } from "../simulation/rig.ts";

/** A `rig` of a cluster that sealos made. `sealos` is what differs in its installation. */
export function sealosRig({ sealos = {}, ...spec } = {}) {
  const distribution = simulateSealos(sealos);
  const made = rig({ nodes: nodesOf(1, 1), workloads: [], distribution, ...spec });
  const { installation } = distribution;
  const on = (name) => installation.on(made.sim.machine(name));
  const names = () => made.sim.state().nodes.map(({ name }) => name);
  return {
    ...made,
    on,
    registry: installation.registry,
    /** What the Clusterfiles and the nodes' copies of the rootfs say, each without repeats. */
    records: () => ({
      clusterfiles: [...new Set(names().flatMap((name) => on(name).clusterfile?.image ?? []))],
      rootfs: [...new Set(names().map((name) => on(name).rootfs))],
    }),
  };
}

export const recordsAt = (version, rootfs = version) => ({
  clusterfiles: [`labring/kubernetes:${version}`],
  rootfs: [rootfs],
});
