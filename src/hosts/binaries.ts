import { lines, type Script, sh } from "../runtime/shell.ts";
import { fetchOne, type WantedBinary } from "./download.ts";
import type { Job } from "./host.ts";
import { PATH_OF } from "./kubelet.ts";
import { checkSeal, seal } from "./sealed.ts";

/** Downloads go through the node's proxy. Nothing else may: kubeadm copies proxy settings into the static pods. */
export const USE_PROXY = sh`
if [[ -r /etc/environment ]]; then
  while IFS== read -r name value; do export "$name=\${value//[\"\']/}"; done < <(sed -nE 's/^(export )?((https?|no)_proxy=)/\2/Ip' /etc/environment)
fi`;

export const stageBinaries = (directory: string, version: string, binaries: readonly WantedBinary[]): Job => ({
  kind: "stage-binaries",
  params: { directory, version, names: binaries.map(({ name }) => name), sums: binaries.map(({ sha256 }) => sha256) },
  script: sh`${USE_PROXY}
mkdir -p ${directory}
cd ${directory}
${lines(binaries.map(fetchOne))}
./kubeadm version -o short
${seal(directory)}`,
});

/** Copies the node's kubeadm, kubelet and kubectl, those that it has, into a directory. */
export const saveBinaries = (directory: string): Script => sh`${PATH_OF}
for name in kubeadm kubelet kubectl; do
  path=$(path_of $name)
  if [[ -n $path ]]; then cp --reflink=auto "$path" ${directory}/$name; fi
done`;

/** Puts a sealed directory's binaries in place of those that the node has. Each is whole at every instant. */
export const installBinaries = (directory: string): Script => sh`${PATH_OF}
${checkSeal(directory)}
for name in kubeadm kubectl kubelet; do
  path=$(path_of $name)
  [[ -n $path && -e ${directory}/$name ]] || continue
  install -m 755 ${directory}/$name "$path.upkeel" || { rm -f "$path.upkeel"; exit 1; }
  sync "$path.upkeel"
  mv -f "$path.upkeel" "$path"
  if command -v restorecon >/dev/null; then restorecon "$path"; fi
done`;
