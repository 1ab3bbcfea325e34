import { simulatedCapi } from "../../src/demo/fleet/capi/capi.ts";
import { NEW, nodesOf, OLD, rig } from "../simulation/rig.ts";

export const KUBEADM = "KubeadmControlPlane";
export const RKE2 = "RKE2ControlPlane";
export const versionOf = (kind, version) => (kind === RKE2 ? `${version}+rke2r1` : version);

const RKE2_RELEASES = ["v1.29.4+rke2r1", "v1.29.4+rke2r2", "v1.30.9+rke2r1"];
const mirror = (path) =>
  RKE2_RELEASES.some((one) => path === `${one}/sha256sum-amd64.txt`) ? `${"0".repeat(64)}  rke2.tar.gz\n` : undefined;

/** The simulator's rig for the Cluster `prod`, with a control plane `prod-cp` and a MachineDeployment `prod-md-0`. */
export function capiRig({ config = "", nodes = nodesOf(3, 2), workloads = undefined, ...spec } = {}) {
  const { kind = KUBEADM, apiVersion = "v1beta2" } = spec;
  const capi = simulatedCapi({ kind, apiVersion, mirror, ...spec });
  const made = rig({
    ...{ nodes, distribution: capi.distribution, version: versionOf(kind, OLD) },
    ...(workloads && { workloads }),
    config: `kubeconfig: ./management, ${config}`,
  });
  const versions = (controlPlane) => [
    ...new Set(made.sim.state().nodes.flatMap((node) => (node.controlPlane === controlPlane ? node.kubelet : []))),
  ];
  return {
    ...made,
    capi,
    workers: () => versions(false),
    controlPlane: () => versions(true),
    spec: (resource, name) => capi.objects.get(resource, name).spec,
    /** What was really written to Cluster API's objects, in order. */
    writes: () =>
      made
        .effects()
        .filter(({ effect, outcome }) => effect.path.includes(".x-k8s.io/") && !effect.query && outcome < "300")
        .map(({ effect }) => effect),
    breakBoot: (says, controlPlane = false, version = NEW) =>
      capi.setFaults({ boot: { controlPlane, version: versionOf(kind, version), says } }),
    mend: () => capi.setFaults({ boot: undefined, noProviderIds: false }),
  };
}

export const isPatchOf = (resource) => (effect) =>
  effect.method === "PATCH" && effect.path.includes(`/${resource}/`) && !effect.query;

export const lastOf = ({ path }) => path.split("/").at(-1);
