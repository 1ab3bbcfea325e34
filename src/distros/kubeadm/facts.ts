import { parse } from "yaml";
import { z } from "zod";
import type { ClusterConfig } from "../../config/config.ts";
import { imageVersion, versionIn } from "../../facts/version.ts";
import type { Workload } from "../../facts/workload.ts";
import type { Access } from "../../hosts/access.ts";
import type { KubeApi } from "../../kube/api.ts";
import { findSystemConfig } from "../../kube/system.ts";
import { UpkeelError } from "../../runtime/errors.ts";
import type { VisitedFacts } from "../rollout/visits.ts";
import { visitCluster } from "../rollout/visits.ts";
import { imageSettings } from "./basis.ts";
import { type Machine, machine } from "./node/machine.ts";

export interface Addon {
  name: string;
  /** Absent, or managed by another tool. */
  foreign: boolean;
  /** kubeadm before 1.32 takes an add-on for its own whenever this ConfigMap exists. */
  config?: Record<string, string>;
  workload?: Workload;
}

export interface KubeadmFacts extends VisitedFacts<Machine> {
  /** The ClusterConfiguration in the kubeadm-config ConfigMap, and the version in it. */
  configuration: string;
  configured: string;
  images: z.infer<typeof imageSettings>;
  externalEtcd: boolean;
  kubeletConfig: string;
  addons: Addon[];
}

const clusterConfiguration = z.object({
  kubernetesVersion: z.string().transform(versionIn).pipe(z.string()),
  etcd: z.object({ external: z.unknown().optional() }).optional(),
});

export async function gatherFacts(config: ClusterConfig, access: Access, api: KubeApi): Promise<KubeadmFacts> {
  const [facts, kubeadm, kubelet, proxyConfig, dnsConfig] = await Promise.all([
    visitCluster(config, access, api, machine(config.patches)),
    findSystemConfig(api, "kubeadm-config"),
    findSystemConfig(api, "kubelet-config"),
    findSystemConfig(api, "kube-proxy"),
    findSystemConfig(api, "coredns"),
  ]);
  const settings: unknown = parse(kubeadm?.ClusterConfiguration ?? "");
  const cluster = clusterConfiguration.safeParse(settings).data;
  if (!cluster) {
    throw new UpkeelError("not-kubeadm", `${config.name} has no usable ConfigMap kube-system/kubeadm-config.`, {
      fix: "kubeadm cannot upgrade without it. Upload it again with `kubeadm init phase upload-config kubeadm --config <file>`.",
    });
  }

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
    addons: [
      addon("kube-proxy", "DaemonSet kube-system/kube-proxy", proxyConfig),
      addon("coredns", "Deployment kube-system/coredns", dnsConfig),
    ],
  };
}

export function proxyVersion({ addons }: KubeadmFacts): string | undefined {
  const proxy = addons.find(({ name, foreign }) => name === "kube-proxy" && !foreign);
  return proxy?.workload && imageVersion(proxy.workload.image);
}
