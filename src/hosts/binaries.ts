import { lines, type Script, sh } from "../runtime/shell.ts";
import type { Job } from "./host.ts";
import { PATH_OF } from "./kubelet.ts";
import { checkSeal, seal } from "./sealed.ts";

export interface WantedBinary {
  name: string;
  sha256: string;
  /** Left out: the file was uploaded, and only has to be checked. */
  url?: string;
}

/** Downloads go through the node's proxy. Nothing else may: kubeadm copies proxy settings into the static pods. */
export const USE_PROXY = sh`
if [[ -r /etc/environment ]]; then
  while IFS== read -r name value; do export "$name=\${value//[\"\']/}"; done < <(sed -nE 's/^(export )?((https?|no)_proxy=)/\2/Ip' /etc/environment)
fi`;

export function fetchOne({ name, sha256, url }: WantedBinary): Script {
  // The URL may hold credentials, so it stays off the command line.
  const download = url
    ? sh`printf 'url = "%s"\n' ${url} | curl -K - -fsSL --retry 3 --connect-timeout 15 --speed-limit 1024 --speed-time 60 -o ${name}`
    : sh``;
  return sh`
${download}
printf '%s  %s\n' ${sha256} ${name} | sha256sum -c - || { rm -f ${name}; exit 1; }
chmod 755 ${name}`;
}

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
