/** A workload cluster's objects, as each API version wants them written. */

export interface CapiSpec {
  kind: "KubeadmControlPlane" | "RKE2ControlPlane";
  apiVersion: "v1beta1" | "v1beta2";
  /** With a ClusterClass. */
  topology?: boolean;
  name?: string;
  namespace?: string;
  /** Replicas by MachineDeployment. Left out: `md-0` has all the workers. */
  deployments?: Record<string, number>;
  /** The machine templates' image. Left out: machines install Kubernetes as they boot. */
  image?: string;
  /** The Kubernetes in each image whose name does not tell. */
  catalogue?: Record<string, string>;
  /** Left out: a load balancer. */
  endpoint?: string;
  /** RKE2's releases. */
  mirror?(path: string): string | undefined;
}

export type Shape = CapiSpec & { name: string; namespace: string; deployments: Record<string, number> };

export const CORE = "cluster.x-k8s.io";
export const BALANCER = "192.0.2.1";
export const INFRASTRUCTURE = `infrastructure.${CORE}`;
export const TEMPLATE = "SimulatedMachineTemplate";

export const refTo = ({ apiVersion }: Shape, group: string, kind: string, name: string) =>
  apiVersion === "v1beta1" ? { apiVersion: `${group}/v1beta1`, kind, name } : { apiGroup: group, kind, name };

/** What differs between the versions in where a control plane has its machines' settings. */
export const machineTemplate = ({ apiVersion }: Shape, settings: object) => ({
  machineTemplate: apiVersion === "v1beta1" ? settings : { spec: settings },
});

export const templateOf = (shape: Shape, name: string, image: string | undefined) => ({
  apiVersion: `${INFRASTRUCTURE}/${shape.apiVersion}`,
  kind: TEMPLATE,
  metadata: { name },
  spec: { template: { spec: { size: "large", image, userData: "password: the-template's-own" } } },
});

export function manifestsOf(shape: Shape, version: string, controlPlanes: number): unknown[] {
  const { name, kind, apiVersion, image } = shape;
  const own = { [`${CORE}/cluster-name`]: name };
  const labels = { ...own, ...(shape.topology && { [`topology.${CORE}/owned`]: "" }) };
  const bootstrap = kind.replace("ControlPlane", "ConfigTemplate");
  const entries = Object.entries(shape.deployments);
  const infrastructureRef = (group: string) => refTo(shape, INFRASTRUCTURE, TEMPLATE, group);
  const topology = {
    ...(apiVersion === "v1beta1" ? { class: "simulated" } : { classRef: { name: "simulated" } }),
    version,
    variables: [{ name: "region", value: "north" }, ...(image ? [{ name: "image", value: image }] : [])],
    workers: { machineDeployments: entries.map(([entry, replicas]) => ({ class: "worker", name: entry, replicas })) },
  };
  const ofKind =
    kind === "RKE2ControlPlane"
      ? { rolloutStrategy: { type: "RollingUpdate" } }
      : { kubeadmConfigSpec: { preKubeadmCommands: ["swapoff -a"] } };
  const timeout =
    apiVersion === "v1beta1" ? { nodeDrainTimeout: "2m0s" } : { deletion: { nodeDrainTimeoutSeconds: 120 } };
  const defaulted = kind === "RKE2ControlPlane" && timeout;
  return [
    {
      apiVersion: `${CORE}/${apiVersion}`,
      kind: "Cluster",
      metadata: { name },
      spec: {
        controlPlaneEndpoint: { host: shape.endpoint ?? BALANCER, port: 6443 },
        controlPlaneRef: refTo(shape, `controlplane.${CORE}`, kind, `${name}-cp`),
        ...(shape.topology && { topology }),
      },
    },
    templateOf(shape, `${name}-cp`, image),
    {
      apiVersion: `controlplane.${CORE}/${apiVersion}`,
      kind,
      metadata: { name: `${name}-cp`, labels },
      spec: {
        ...{ version, replicas: controlPlanes, ...ofKind },
        ...machineTemplate(shape, { infrastructureRef: infrastructureRef(`${name}-cp`), ...defaulted }),
      },
    },
    ...entries.flatMap(([entry, replicas]) => {
      const group = `${name}-${entry}`;
      const configRef = refTo(shape, `bootstrap.${CORE}`, bootstrap, group);
      const spec = {
        clusterName: name,
        version,
        bootstrap: { configRef },
        infrastructureRef: infrastructureRef(group),
      };
      const named = shape.topology && { [`topology.${CORE}/deployment-name`]: entry };
      return [
        templateOf(shape, group, image),
        { apiVersion: `bootstrap.${CORE}/${apiVersion}`, kind: bootstrap, metadata: { name: group }, spec: {} },
        {
          apiVersion: `${CORE}/${apiVersion}`,
          kind: "MachineDeployment",
          metadata: { name: group, labels: { ...labels, ...named } },
          spec: { clusterName: name, replicas, selector: { matchLabels: own }, template: { spec } },
        },
      ];
    }),
  ];
}
