import { saveBinaries } from "../../../hosts/binaries.ts";
import type { Job } from "../../../hosts/host.ts";
import type { Layout } from "../../../hosts/layout.ts";
import { seal } from "../../../hosts/sealed.ts";
import { type Script, sh } from "../../../runtime/shell.ts";
import { COMPONENTS } from "./generate.ts";
import { KUBELET_FILES, STATIC_PODS } from "./static-pods.ts";

/**
 * Prints the digests of what a snapshot is useless without: the CAs, and the keys to its Secrets. The API server's flag
 * has the path of those in its container, so the file is looked for among its volumes.
 */
const trust = (node: string): Script => sh`
for file in /etc/kubernetes/pki/{ca.crt,front-proxy-ca.crt,etcd/ca.crt,sa.pub}; do if [[ -f $file ]]; then sha256sum "$file"; fi; done
keys=$(flag kube-apiserver encryption-provider-config)
if [[ -n $keys && ! -f $keys ]]; then
  inside=/proc/$(static_pid kube-apiserver ${node})/root$keys
  keys=$({ find -H $(manifest kube-apiserver | sed -n 's/^ *path: *//p') -samefile "$inside" 2>/dev/null || true; } | sed -n 1p)
  [[ -n $keys ]] || { echo "Could not find the API server's encryption config, $inside, on the node." >&2; exit 1; }
fi
if [[ -n $keys ]]; then sha256sum "$keys"; fi`;

/** Fails if a CA or an encryption key is not as it was at the backup. */
export const checkTrust = ({ backup }: Layout): Script => sh`sha256sum --quiet -c ${backup(0)}/trust`;

export interface Patches {
  /** The directory of the operator's. */
  directory?: string;
  /** The node's own kubelet settings, as a JSON merge patch. Left out: as they were. */
  ownSettings?: string;
}

/** Gathers the patches that kubeadm is given. It applies them by name, and "!" sorts first: the operator's have the last word. */
export function writePatches(layout: Layout, { directory = "", ownSettings }: Patches): Script {
  const own = "kubeletconfiguration!own+merge.json";
  return sh`
mkdir -p ${layout.patches}
find ${layout.patches} -mindepth 1 ! -name ${own} -delete
if [[ -d ${directory} ]]; then cp -RL ${directory}/. ${layout.patches}; fi
${ownSettings ? sh`printf '%s\n' ${ownSettings} >${layout.patches}/${own}` : sh``}`;
}

export interface Extras {
  patches?: Patches;
  /** What the run's plans are made from, for a rollback without the database. */
  basis?: string;
}

/** Backs the node up. The first round also gathers the patches, while the kubelet's config is still the node's own. */
export function backUp(layout: Layout, node: string, round: number, { patches, basis }: Extras): Job {
  const directory = layout.backup(round);
  return {
    kind: "back-up",
    params: { directory, round, ownSettings: patches?.ownSettings, basis },
    script: sh`${STATIC_PODS}
if [[ -e ${directory}/SHA256SUMS ]]; then echo "This backup was finished earlier, and is never replaced."; exit 0; fi
rm -rf ${directory}
mkdir -p ${directory}/{files,bin}
${patches ? writePatches(layout, patches) : sh``}
${basis ? sh`printf '%s\n' ${basis} >${directory}/basis.json` : sh``}
shopt -s dotglob nullglob
for path in /etc/kubernetes/* ${KUBELET_FILES} /etc/{default,sysconfig}/kubelet {/etc,/usr/lib}/systemd/system/kubelet.service{,.d}; do
  if [[ -e $path && $path != /etc/kubernetes/tmp ]]; then cp -a --parents "$path" ${directory}/files; fi
done
${saveBinaries(`${directory}/bin`)}
${seal(`${directory}/bin`)}
pod_uids >${directory}/pods
{ ${trust(node)}
} >${directory}/trust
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
for name in ${COMPONENTS}; do
  image=$(image_of $name)
  # Not every runtime can export, nor can containerd where it discards unpacked layers. A rollback then pulls.
  if [[ -n $image ]]; then ctr -n k8s.io images export $name.tar "$image" || rm -f $name.tar; fi
done
touch exported
${seal(layout.images)}`,
});
