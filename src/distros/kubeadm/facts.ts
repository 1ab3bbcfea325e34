import pLimit from "p-limit";
import { parse } from "yaml";
import { z } from "zod";
import type { Address, ClusterConfig } from "../../config/config.ts";
import type { ClusterFacts } from "../../facts/cluster.ts";
import type { NodeFacts } from "../../facts/node.ts";
import { imageVersion, versionIn } from "../../facts/version.ts";
import type { Workload } from "../../facts/workload.ts";
import type { Access } from "../../hosts/access.ts";
import type { KubeApi } from "../../kube/api.ts";
import { statefulOperators } from "../../kube/storage.ts";
import { survey } from "../../kube/survey.ts";
import { findSystemConfig } from "../../kube/system.ts";
import { SIDE_BY_SIDE } from "../../planning/build.ts";
import { explain, UpkeelError } from "../../runtime/errors.ts";
import { imageSettings } from "./basis.ts";
import { type Machine, machine } from "./node/machine.ts";

export type Visit = { address: Address } & ({ machine: Machine } | { error: string });

export interface Addon {
  name: string;
  /** Absent, or managed by another tool. */
  foreign: boolean;
  /** kubeadm before 1.32 takes an add-on for its own whenever this ConfigMap exists. */
  config?: Record<string, string>;
  workload?: Workload;
}

export interface KubeadmFacts extends ClusterFacts {
  /** The ClusterConfiguration in the kubeadm-config ConfigMap, and the version in it. */
  configuration: string;
  configured: string;
  images: z.infer<typeof imageSettings>;
  externalEtcd: boolean;
  kubeletConfig: string;
  addons: Addon[];
  stateful: boolean;
  /** By node. Those that are down, skipped or not Linux are not visited. */
  visits: Map<string, Visit>;
}

const clusterConfiguration = z.object({
  kubernetesVersion: z.string().transform(versionIn).pipe(z.string()),
  etcd: z.object({ external: z.unknown().optional() }).optional(),
});

/** What the config says of a node comes before anything that was discovered. */
export function addressOf(config: ClusterConfig, name: string, found: Address): Address {
  const { address, port, user } = config.nodes[name] ?? {};
  return { host: address ?? found.host, port: port ?? found.port, user: user ?? found.user };
}

const isSameMachine = (node: NodeFacts, { hostname, machineId }: Machine): boolean =>
  node.machineId === machineId && node.name.split(".")[0] === hostname.toLowerCase().split(".")[0];

export async function gatherFacts(config: ClusterConfig, access: Access, api: KubeApi): Promise<KubeadmFacts> {
  const limit = pLimit(SIDE_BY_SIDE);
  const visit = (address: Address): Promise<Visit> =>
    limit(() => access.host(address).read(machine(config.patches))).then(
      (found) => ({ address, machine: found }),
      (error: unknown) => ({ address, error: explain(error) }),
    );

  const [facts, seeds, kubeadm, kubelet, proxyConfig, dnsConfig, operators] = await Promise.all([
    survey(api),
    Promise.all(config.hosts.map(visit)),
    findSystemConfig(api, "kubeadm-config"),
    findSystemConfig(api, "kubelet-config"),
    findSystemConfig(api, "kube-proxy"),
    findSystemConfig(api, "coredns"),
    statefulOperators(api),
  ]);
  const settings: unknown = parse(kubeadm?.ClusterConfiguration ?? "");
  const cluster = clusterConfiguration.safeParse(settings).data;
  if (!cluster) {
    throw new UpkeelError("not-kubeadm", `${config.name} has no usable ConfigMap kube-system/kubeadm-config.`, {
      fix: "kubeadm cannot upgrade without it. Upload it again with `kubeadm init phase upload-config kubeadm --config <file>`.",
    });
  }

  // A machine under `hosts` keeps that address: its InternalIP may be one that the bot cannot reach.
  const visitNode = async (node: NodeFacts): Promise<[string, Visit]> => {
    const seed = seeds.find(
      (one) => one.address.host === node.address || ("machine" in one && isSameMachine(node, one.machine)),
    );
    const address = addressOf(config, node.name, seed?.address ?? { host: node.address });
    return [node.name, seed && !config.nodes[node.name] ? seed : await visit(address)];
  };
  const worthVisiting = facts.nodes.filter(
    (node) => node.os === "linux" && !config.nodes[node.name]?.skip && (node.ready || node.controlPlane),
  );

  const addon = (name: string, key: string, config: Addon["config"]): Addon => {
    const workload = facts.workloads.find((one) => one.key === key);
    return { name, config, workload, foreign: !config || !workload || !!workload.managedBy };
  };
  return {
    ...facts,
    configuration: kubeadm?.ClusterConfiguration ?? "",
    configured: cluster.kubernetesVersion,
    images: imageSettings.parse(settings),
    externalEtcd: !!cluster.etcd?.external,
    kubeletConfig: kubelet?.kubelet ?? "",
    stateful: operators.length > 0,
    addons: [
      addon("kube-proxy", "DaemonSet kube-system/kube-proxy", proxyConfig),
      addon("coredns", "Deployment kube-system/coredns", dnsConfig),
    ],
    visits: new Map(await Promise.all(worthVisiting.map(visitNode))),
  };
}

export function machineOf({ visits }: KubeadmFacts, name: string): Machine | undefined {
  const visit = visits.get(name);
  return visit && "machine" in visit ? visit.machine : undefined;
}

export function proxyVersion({ addons }: KubeadmFacts): string | undefined {
  const proxy = addons.find(({ name, foreign }) => name === "kube-proxy" && !foreign);
  return proxy?.workload && imageVersion(proxy.workload.image);
}
