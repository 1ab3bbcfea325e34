import { installBinaries } from "../../../hosts/binaries.ts";
import type { Job } from "../../../hosts/host.ts";
import { imageTools } from "../../../hosts/images.ts";
import { RESTART_KUBELET } from "../../../hosts/kubelet.ts";
import type { Layout } from "../../../hosts/layout.ts";
import { installPackages } from "../../../hosts/packages.ts";
import { checkSeal } from "../../../hosts/sealed.ts";
import { type Script, sh } from "../../../runtime/shell.ts";
import type { PlannedNode } from "../basis.ts";
import { COMPONENTS } from "./generate.ts";
import { KUBELET_FILES, MANIFESTS, STATIC_PODS } from "./static-pods.ts";

/** Shell: `put_back BACKUP PATH` replaces a file in one step. The kubelet ignores a manifest whose name has a leading dot. */
const PUT_BACK = sh`
put_back() {
  local new=\${2%/*}/.\${2##*/}.upkeel
  cp -a "$1/files$2" "$new" && sync "$new" && mv -f "$new" "$2"
}`;

/** One that the backup lacks stays: kubeadm 1.34 moves the CRI socket into instance-config.yaml, and needs it there from then on. */
export const putBackKubeletFiles = (backup: string): Script => sh`${PUT_BACK}
for path in ${KUBELET_FILES}; do
  if [[ -e ${backup}/files$path ]]; then put_back ${backup} "$path"; fi
done`;

/** A packaged node whose kubelet the run never swaps has no staged packages, and needs none. */
export const putBackBinaries = (layout: Layout, { install }: PlannedNode, round: number, version: string): Script =>
  install === "binary"
    ? installBinaries(`${layout.backup(round)}/bin`)
    : sh`if [[ -d ${layout.packages(version)} ]]; then
${installPackages(layout.packages(version), install, version)}
fi`;

/** Makes sure that the node has the images which the backed-up manifests name. */
export const bringBackImages = (
  layout: Layout,
  node: PlannedNode,
): Script => sh`${STATIC_PODS}${imageTools(node.criSocket)}
for name in ${COMPONENTS}; do
  image=$(manifests=${layout.backup(0)}/files${MANIFESTS} image_of $name)
  [[ -z $image ]] || has_image "$image" || ctr -n k8s.io images import ${layout.images}/$name.tar || pull_image "$image"
done`;

/** With a `version`, the kubelet goes back to it and restarts. Without, only its config does, and it runs on. */
export function revertKubelet(layout: Layout, node: PlannedNode, round: number, version: string | undefined): Job {
  const backup = layout.backup(round);
  return {
    kind: "revert",
    params: { backup, version },
    script: sh`
${checkSeal(backup)}
${putBackKubeletFiles(backup)}
${version ? putBackBinaries(layout, node, round, version) : sh``}
${version ? RESTART_KUBELET : sh``}`,
  };
}

export function revertManifests(layout: Layout, node: PlannedNode): Job {
  const backup = layout.backup(0);
  return {
    kind: "revert-manifests",
    params: { backup },
    script: sh`${PUT_BACK}
${checkSeal(backup)}
${bringBackImages(layout, node)}
for name in ${COMPONENTS}; do
  path=${MANIFESTS}/$name.yaml
  if [[ -e ${backup}/files$path ]] && ! cmp -s ${backup}/files"$path" "$path"; then put_back ${backup} "$path"; fi
done`,
  };
}
