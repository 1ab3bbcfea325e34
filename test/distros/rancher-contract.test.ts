import { nodesOf } from "../simulation/rig.ts";
import { contract } from "./contract.ts";
import { rancherRig } from "./rancher-rig.ts";

for (const [name, build, rancher] of [
  ["rke2", "rke2r1", {}],
  ["k3s", "k3s1", { sqlite: true }],
]) {
  const [from, to] = [`v1.29.4+${build}`, `v1.30.8+${build}`];
  contract(name, {
    make: () => rancherRig({ version: from, nodes: nodesOf(1, 3), rancher }),
    from,
    wanted: "v1.30.8",
    to,
    breakWorker: ({ faults }) => faults.breakKubelet("w1", to),
    mendWorker: ({ faults }) => faults.mendKubelet("w1"),
    restores: true,
  });
}
