import { NEW, nodesOf, OLD, WEB } from "../simulation/rig.ts";
import { contract } from "./contract.ts";
import { sealosRig } from "./sealos-rig.ts";

contract("sealos", {
  make: () => sealosRig({ nodes: nodesOf(1, 3), workloads: [WEB] }),
  from: OLD,
  wanted: NEW,
  to: NEW,
  breakWorker: ({ faults }) => faults.breakKubelet("w1", NEW),
  mendWorker: ({ faults }) => faults.mendKubelet("w1"),
  restores: true,
});
