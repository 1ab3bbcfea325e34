import { saveBinaries } from "../../../hosts/binaries.ts";
import type { Job } from "../../../hosts/host.ts";
import type { Layout } from "../../../hosts/layout.ts";
import { seal } from "../../../hosts/sealed.ts";
import { sh } from "../../../runtime/shell.ts";
import { KUBELET_FILES, STATIC_PODS } from "./static-pods.ts";

/** Shell: `trust` prints the digests of what a snapshot is useless without: the CAs and the keys to its Secrets. */
export const TRUST = sh`
trust() {
  for file in /etc/kubernetes/pki/{ca.crt,front-proxy-ca.crt,etcd/ca.crt,sa.pub} $(flag kube-apiserver encryption-provider-config); do
    if [[ -f $file ]]; then sha256sum "$file"; fi
  done
}`;

export interface Extras {
  /** The operator's kubeadm patches. */
  patches?: string;
  /** The node's own kubelet settings, as a JSON merge patch. */
  ownSettings?: string;
  /** What the run's plans are made from, for a rollback without the database. */
  basis?: string;
}

/** Backs the node up. The first round also settles the patches that every kubeadm call of the run gets. */
export function backUp(layout: Layout, round: number, { patches, ownSettings, basis }: Extras): Job {
  const directory = layout.backup(round);
  // kubeadm applies patches in the order of their names, and "!" sorts first: the operator's have the last word.
  const own = `${layout.patches}/kubeletconfiguration!own+merge.json`;
  return {
    kind: "back-up",
    params: { directory, round, patches, ownSettings, basis },
    script: sh`${STATIC_PODS}${TRUST}
if [[ -e ${directory}/SHA256SUMS ]]; then echo "This backup was finished earlier, and is never replaced."; exit 0; fi
rm -rf ${directory}
mkdir -p ${directory}/{files,bin} ${layout.patches}
if [[ -d ${patches ?? ""} ]]; then cp -RL ${patches ?? ""}/. ${layout.patches}; fi
${ownSettings ? sh`printf '%s\n' ${ownSettings} >${own}` : sh``}
${basis ? sh`printf '%s\n' ${basis} >${directory}/basis.json` : sh``}
shopt -s dotglob nullglob
for path in /etc/kubernetes/* ${KUBELET_FILES} /etc/{default,sysconfig}/kubelet {/etc,/usr/lib}/systemd/system/kubelet.service{,.d}; do
  if [[ -e $path && $path != /etc/kubernetes/tmp ]]; then cp -a --parents "$path" ${directory}/files; fi
done
${saveBinaries(`${directory}/bin`)}
${seal(`${directory}/bin`)}
pod_uids >${directory}/pods
trust >${directory}/trust
${seal(directory)}`,
  };
}

/** The kubelet may collect the old images once nothing uses them, and their registry may be gone when they are needed. */
export const saveImages = (layout: Layout): Job => ({
  kind: "save-images",
  params: { directory: layout.images },
  script: sh`${STATIC_PODS}
rm -rf ${layout.images}
mkdir -p ${layout.images}
cd ${layout.images}
for name in etcd kube-apiserver kube-controller-manager kube-scheduler; do
  image=$(image_of $name)
  # Not every runtime can export, nor can containerd where it discards unpacked layers. A rollback then pulls.
  if [[ -n $image ]]; then ctr -n k8s.io images export $name.tar "$image" || rm -f $name.tar; fi
done
touch exported
${seal(layout.images)}`,
});
