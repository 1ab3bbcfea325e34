import { stringify } from "yaml";
import { minorOf } from "../../../facts/version.ts";
import { installBinaries } from "../../../hosts/binaries.ts";
import type { Job } from "../../../hosts/host.ts";
import { imageTools } from "../../../hosts/images.ts";
import { RESTART_KUBELET } from "../../../hosts/kubelet.ts";
import type { Layout } from "../../../hosts/layout.ts";
import { installPackages } from "../../../hosts/packages.ts";
import { checkSeal } from "../../../hosts/sealed.ts";
import { type Script, sh } from "../../../runtime/shell.ts";
import type { Basis, PlannedNode } from "../basis.ts";
import { type Patches, writePatches } from "./backup.ts";

export const imageList = (layout: Layout, version: string): string => `${layout.staged(version)}.images/list`;

export const imageArchive = (layout: Layout, version: string, index: number): string =>
  `${layout.staged(version)}.images/${index}.tar`;

/** Shell: a kubeadm names its images, from the cluster's own settings. It leaves kubeadm.yaml in the working directory. */
export function listImages(kubeadm: string, basis: Basis, node: PlannedNode, version: string): Script {
  const apiVersion = `kubeadm.k8s.io/${minorOf(version) >= 31 ? "v1beta4" : "v1beta3"}`;
  const config = [
    // With an address given, kubeadm does not look for a default route, which an air-gapped node lacks.
    {
      apiVersion,
      kind: "InitConfiguration",
      localAPIEndpoint: { advertiseAddress: "192.0.2.1" },
      nodeRegistration: { criSocket: node.criSocket },
    },
    { apiVersion, kind: "ClusterConfiguration", kubernetesVersion: version, ...basis.images },
  ];
  return sh`printf '%s' ${config.map((document) => stringify(document)).join("---\n")} >kubeadm.yaml
${kubeadm} config images list --config kubeadm.yaml`;
}

export function stageImages(layout: Layout, basis: Basis, node: PlannedNode, version: string): Job {
  const unused = [
    ...basis.foreignAddons,
    ...(node.controlPlane ? [] : ["kube-apiserver", "kube-controller-manager", "kube-scheduler"]),
    ...(node.controlPlane && !basis.externalEtcd ? [] : ["etcd"]),
  ];
  const kubeadm = `${layout.staged(version)}/kubeadm`;
  const list = imageList(layout, version);
  return {
    kind: "stage-images",
    params: { version, list },
    script: sh`${imageTools(node.criSocket)}
mkdir -p "$(dirname ${list})"
cd "$(dirname ${list})"
${listImages(kubeadm, basis, node, version)} | grep -vE ${`/(${unused.join("|") || "/"}):`} >list.new
for image in $(cat list.new); do
  has_image "$image" && continue
  for archive in *.tar; do if [[ -e $archive && -z \${imported:-} ]]; then ctr -n k8s.io images import "$archive"; fi; done
  imported=yes
  has_image "$image" && continue
  echo "Pulling $image"
  echo "$image" >>pulled
  if command -v crictl >/dev/null; then pull_image "$image"; else ${kubeadm} config images pull --config kubeadm.yaml; fi
done
mv list.new list`,
  };
}

export interface KubeadmCall {
  command: "apply" | "node" | "kubelet-config" | "apply-older";
  version: string;
  /** The sealed directory whose kubeadm is run. */
  binaries: string;
  /** Whether the approval accepted a kernel or cgroups that kubeadm's preflight refuses. */
  systemAccepted: boolean;
  /** On a retry: the patches as they are now, since they may be what was mended. */
  patches?: Patches;
  /** Further preflight checks whose failure is no reason to stop. */
  ignored?: string[];
}

export function kubeadmUpgrade(
  layout: Layout,
  basis: Basis,
  node: PlannedNode,
  { command, version, binaries, systemAccepted, patches, ignored = [] }: KubeadmCall,
): Job {
  const foreign = basis.foreignAddons;
  // Earlier releases have no such phases, and leave an add-on alone only when its ConfigMap is absent.
  const skip =
    foreign.length && minorOf(version) >= 32 ? [`--skip-phases=${foreign.map((name) => `addon/${name}`)}`] : [];
  const system = [...(systemAccepted ? ["SystemVerification"] : []), ...ignored];
  const keep = node.keepsCertificates ? ["--certificate-renewal=false"] : [];
  // kubeadm leaves a plugin that it does not know as it is. The card names those, and a gate waits for CoreDNS.
  const dns = ["CoreDNSUnsupportedPlugins", ...(foreign.includes("coredns") ? ["CoreDNSMigration"] : [])];
  const ignoring = (checks: string[]): string[] => (checks.length ? [`--ignore-preflight-errors=${checks}`] : []);
  const apply = ["apply", version, "--yes", ...skip, ...ignoring([...system, ...dns])];
  const words = {
    apply: [...apply, ...keep],
    "apply-older": [...apply, "--force", "--etcd-upgrade=false", "--certificate-renewal=false"],
    node: ["node", ...skip, ...ignoring(system), ...keep],
    "kubelet-config": ["node", "phase", "kubelet-config"],
  }[command];
  return {
    kind: "kubeadm",
    params: { command, version, binaries, patches: layout.patches, words },
    script: sh`
${checkSeal(binaries)}
${patches ? writePatches(layout, patches) : sh``}
${binaries}/kubeadm upgrade ${words} --patches ${layout.patches}`,
  };
}

export const swapKubelet = (layout: Layout, { install }: PlannedNode, version: string): Job => ({
  kind: "swap",
  params: { version, install, directory: install === "binary" ? layout.staged(version) : layout.packages(version) },
  script: sh`
${install === "binary" ? installBinaries(layout.staged(version)) : installPackages(layout.packages(version), install, version)}
${RESTART_KUBELET}`,
});

/** The jobs that a variant may wrap. */
export const JOBS = { stageImages, kubeadmUpgrade, swapKubelet };

export type Jobs = typeof JOBS;
