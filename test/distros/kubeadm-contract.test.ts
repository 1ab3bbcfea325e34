import { NEW, nodesOf, OLD, rig } from "../simulation/rig.ts";
import { contract } from "./contract.ts";

contract("kubeadm", {
  make: () => rig({ nodes: nodesOf(1, 3) }),
  from: OLD,
  wanted: NEW,
  to: NEW,
  breakWorker: ({ faults }) => faults.breakKubelet("w1", NEW),
  mendWorker: ({ faults }) => faults.mendKubelet("w1"),
  restores: true,
});
