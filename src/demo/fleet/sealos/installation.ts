import { isControlPlane, type Machine } from "../machine.ts";
import { minor } from "../releases.ts";
import type { ClusterSpec } from "../spec.ts";

export const HUB = "sealos.hub:5000";
export const CLUSTERFILE = "/root/.sealos/default/Clusterfile";

/** What a Clusterfile says of its first rootfs mount, and how many more it has. */
export interface Rootfs {
  image: string;
  version: string;
  others: number;
  mountPoint: string;
  /** The image of a patch mount. */
  patches?: string;
}

/** What sealos has put on a node. */
export interface SealosNode {
  /** Left out on a node that sealos did not set up. */
  name?: string;
  /** The cluster images in the storage of its sealos command, if it has one. */
  clusterImages?: string[];
  clusterfile?: Rootfs | "unreadable";
  /** The version of the binaries in its copy of the rootfs. */
  rootfs: string;
  /** The versions whose images containerd holds under the embedded registry's names, and under kubeadm's. */
  pulled: Set<string>;
  named: Set<string>;
  shim: "v1" | "v1alpha2";
  /** The names of the flags in its kubelet's drop-in. */
  flags: string[];
  /** Its certificates last a hundred years. */
  longLived: boolean;
  /** Its client certificates are in system:masters, as before 1.29. */
  oldIdentities: boolean;
  hasOpenssl: boolean;
  /** The file in which sealos has mangled a kubelet flag. */
  mangled?: string;
}

export interface SealosSpec {
  /** The node with the sealos command, and the one that serves the registry. Left out: the first. */
  keeper?: string;
  registry?: string;
  /** The versions that have a cluster image. Left out: all. */
  published?: string[];
  /** What sealos says when it cannot reach the cluster images' registry at all. */
  offline?: string;
  /** kubeadm's CreateJob check fails, as where no node can take its pod. */
  healthJobFails?: boolean;
  nodes?: Record<string, Partial<SealosNode>>;
}

export const imageOf = (version: string): string => `labring/kubernetes:${version}`;

export const mountPointOf = (version: string): string => `/var/lib/containers/storage/overlay/${version}/merged`;

/** sealos's part of one simulated cluster, whose nodes cannot reach the registry that kubeadm names. */
export class Installation {
  /** The embedded registry: its node, the versions whose images it has, and when it next answers. */
  readonly registry = { node: "", versions: new Set<string>(), upAt: 0 };
  private readonly nodes = new Map<string, SealosNode>();

  constructor(readonly spec: SealosSpec) {}

  setUp({ version, nodes }: ClusterSpec, machines: Iterable<Machine>): void {
    const { keeper = nodes[0]?.name, registry = nodes[0]?.name ?? "" } = this.spec;
    this.registry.node = registry;
    for (const machine of machines) {
      const running = machine.files.manifests["kube-apiserver"];
      const rootfs = { image: imageOf(version), version, others: 0, mountPoint: mountPointOf(version) };
      this.registry.versions.add(running ?? version);
      Object.assign(this.on(machine), {
        clusterImages: machine.name === keeper ? [`docker.io/${imageOf(version)}`] : undefined,
        clusterfile: running ? rootfs : undefined,
        ...this.spec.nodes?.[machine.name],
      });
    }
  }

  /** A node that joins later is as `sealos add` leaves it. */
  on(machine: Machine): SealosNode {
    const { kubelet } = machine.files;
    const node = this.nodes.get(machine.name) ?? {
      name: "default",
      rootfs: kubelet,
      pulled: new Set([kubelet]),
      named: new Set(),
      shim: minor(kubelet) < 26 ? "v1alpha2" : "v1",
      flags: ["container-runtime-endpoint", ...(minor(kubelet) < 27 ? ["container-runtime"] : [])],
      longLived: isControlPlane(machine),
      oldIdentities: isControlPlane(machine) && minor(kubelet) < 29,
      hasOpenssl: true,
    };
    this.nodes.set(machine.name, node);
    return node;
  }

  /** Why the image cannot be pulled, if it cannot. */
  refusalOf(image: string): string | undefined {
    const { offline, published } = this.spec;
    const version = image.slice(image.lastIndexOf(":") + 1);
    const exists = published?.includes(version) ?? true;
    return (
      offline ?? (exists ? undefined : `Error: reading manifest ${version} in docker.io/${image}: manifest unknown`)
    );
  }
}
