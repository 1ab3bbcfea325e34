import type { Job } from "../../../hosts/host.ts";
import type { Layout } from "../../../hosts/layout.ts";
import { checkSeal } from "../../../hosts/sealed.ts";
import { type Script, sh } from "../../../runtime/shell.ts";
import type { PlannedNode } from "../basis.ts";
import { installPackages } from "./packages.ts";

/** Shell: `archives_in DIRECTORY` names the release's image archives there. An operator's own are left alone. */
export const ARCHIVES = sh`
archives_in() { ls "$1" 2>/dev/null | grep -E '^(rke2-images|k3s-airgap-images)[A-Za-z0-9._+-]*\.(tar(\.[a-z0-9]+)?|tgz|tzst)$' || true; }`;

/** Shell: `share FROM TO` copies a file or directory that nothing writes to, at no cost within one file system. */
export const SHARE = sh`
share() { rm -rf "$2"; cp -alH "$1" "$2" 2>/dev/null || { rm -rf "$2"; cp -aH --reflink=auto "$1" "$2"; }; }`;

/**
 * RKE2 takes its runtime image from an archive or straight from a registry, and never from containerd. It looks in
 * subdirectories too, whereas an archive at the top would make it take the node for air-gapped.
 */
const runtimeArchive = ({ dataDir }: PlannedNode): string => `${dataDir}/agent/images/upkeel/rke2-runtime.tar`;

export const imagesOf = (layout: Layout, version: string): string => `${layout.staged(version)}.images`;

/**
 * Puts a sealed directory's program and archives in place: a staged release's, or a backup's. The unit and its
 * environment stay, since they hold the operator's flags. Each file is whole at every instant.
 */
function install(layout: Layout, node: PlannedNode, directory: string, version: string): Script {
  const images = `${node.dataDir}/agent/images`;
  const files = sh`
binary=${node.binary}
for file in ${directory}/bin/*; do
  if [[ \${file##*/} == ${node.flavour} ]]; then path=$binary; else path=\${binary%/*}/\${file##*/}; fi
  install -m 755 "$file" "$path.upkeel" || { rm -f "$path.upkeel"; exit 1; }
  sync "$path.upkeel"
  mv -f "$path.upkeel" "$path"
  if command -v restorecon >/dev/null; then restorecon "$path"; fi
done`;
  return sh`${ARCHIVES}${SHARE}
${checkSeal(directory)}
for name in $(archives_in ${directory}); do
  share ${directory}/"$name" ${node.dataDir}/agent/archive.upkeel
  rm -f ${images}/"$name"
  mv ${node.dataDir}/agent/archive.upkeel ${images}/"$name"
done
if [[ -n $(archives_in ${directory}) ]]; then
  for name in $(archives_in ${images}); do [[ -e ${directory}/$name ]] || rm ${images}/"$name"; done
fi
${node.install === "rpm" ? installPackages(layout.packages(version), version) : files}`;
}

/** The unit says that it is ready only once its API server is, so waiting for that is left to the gates. */
export const restart = ({ unit }: PlannedNode): Script => sh`
systemctl daemon-reload
systemctl stop ${unit} || true
systemctl reset-failed ${unit} 2>/dev/null || true
systemctl start --no-block ${unit}`;

export const swap = (layout: Layout, node: PlannedNode, version: string): Job => ({
  kind: "swap",
  params: {
    version,
    install: node.install,
    directory: layout.staged(version),
    images: imagesOf(layout, version),
    unit: node.unit,
  },
  script: sh`${SHARE}
if [[ -e ${imagesOf(layout, version)}/runtime.tar ]]; then
  ${checkSeal(imagesOf(layout, version))}
  mkdir -p "$(dirname ${runtimeArchive(node)})"
  share ${imagesOf(layout, version)}/runtime.tar ${runtimeArchive(node)}
fi
${install(layout, node, layout.staged(version), version)}
${restart(node)}`,
});

/** Newer releases of RKE2 delete the runtime that they replace, and its registry may be gone when it is needed. */
export const putBack = (layout: Layout, node: PlannedNode, round: number, version: string): Script => sh`
${install(layout, node, layout.backup(round), version)}
rm -f ${runtimeArchive(node)}
for name in $(ls ${layout.backup(round)}/runtime); do
  if [[ ! -d ${node.dataDir}/data/$name ]]; then
    share ${layout.backup(round)}/runtime/"$name" ${node.dataDir}/runtime.upkeel
    mv ${node.dataDir}/runtime.upkeel ${node.dataDir}/data/"$name"
  fi
done`;

export const revert = (layout: Layout, node: PlannedNode, round: number, version: string): Job => ({
  kind: "revert",
  params: { backup: layout.backup(round), version, unit: node.unit },
  script: sh`${putBack(layout, node, round, version)}
${restart(node)}`,
});
