import { z } from "zod";
import { USE_PROXY } from "../../../hosts/binaries.ts";
import { fetchOne, type WantedBinary } from "../../../hosts/download.ts";
import type { Job, Query } from "../../../hosts/host.ts";
import type { Layout } from "../../../hosts/layout.ts";
import { checkSeal, seal } from "../../../hosts/sealed.ts";
import { lines, type Script, sh } from "../../../runtime/shell.ts";
import type { PlannedNode } from "../basis.ts";
import { FLAVOURS } from "../flavour.ts";
import { ARCHIVES, imagesOf } from "./program.ts";

/** The new program is run once, which shows that it is the release that was asked for, and fits the machine. */
function unpack({ flavour, arch }: PlannedNode, version: string): Script {
  const file = FLAVOURS[flavour].program(arch);
  return sh`
${flavour === "rke2" ? sh`tar -xzf ${file} --no-same-owner --wildcards '*bin/rke2' '*bin/rke2-killall.sh'` : sh`cp ${file} bin/k3s`}
rm ${file}
said=$(bin/${flavour} --version)
echo "$said"
[[ $said == *" "${version}" "* ]] || { echo "This is not "${version}.; exit 1; }`;
}

export function stageRelease(layout: Layout, node: PlannedNode, version: string, files: readonly WantedBinary[]): Job {
  const directory = layout.staged(version);
  return {
    kind: "stage-binaries",
    params: { directory, version, names: files.map(({ name }) => name), sums: files.map(({ sha256 }) => sha256) },
    script: sh`${USE_PROXY}
mkdir -p ${directory}/bin
cd ${directory}
${lines(files.map(fetchOne))}
${files.some(({ name }) => name === FLAVOURS[node.flavour].program(node.arch)) ? unpack(node, version) : sh``}
echo ${version} >version
${seal(directory)}`,
  };
}

/** Shell: the node's own `crictl`, `ctr` and `kubectl`. k3s has them built in. */
export function tools({ flavour, binary, dataDir, kubeconfig }: PlannedNode): Script {
  const tool = (name: string): string[] => (flavour === "k3s" ? [binary, name] : [`${dataDir}/bin/${name}`]);
  return sh`
export CRI_CONFIG_FILE=${dataDir}/agent/etc/crictl.yaml KUBECONFIG=${kubeconfig} K3S_DATA_DIR=${dataDir}
crictl() { ${tool("crictl")} "$@"; }
ctr() { ${tool("ctr")} -a "$(sed -n 's#^runtime-endpoint: *\(unix://\)\?##p' "$CRI_CONFIG_FILE")" -n k8s.io "$@"; }
kubectl() { ${tool("kubectl")} "$@"; }`;
}

/** Does what the service would do with the staged archives as it starts, which for the charts' pods is too late. */
export function loadArchives(layout: Layout, node: PlannedNode, version: string): Job {
  const [staged, directory] = [layout.staged(version), imagesOf(layout, version)];
  const retag = (registry: string): Script => sh`
for image in $(ctr images ls -q | grep -E '^docker\.io/rancher/[^@]+$'); do
  ctr images tag --force "$image" ${registry}/"\${image#*/}" >/dev/null
done`;
  return {
    kind: "load-archives",
    params: { version, staged, directory },
    script: sh`${tools(node)}${ARCHIVES}
mkdir -p ${directory}
cd ${staged}
for name in $(archives_in .); do
  echo "Importing $name"
  if [[ $name == *.zst ]]; then zstd -dc "$name"; else gzip -dcf "$name"; fi | { ctr images import - && cat >/dev/null; }
done
${node.registry ? retag(node.registry) : sh``}
archives_in . >${directory}/list
${seal(directory)}`,
  };
}

/** Pulls through the node's runtime, which knows its mirrors and logins, and keeps RKE2's runtime image as an archive. */
export function stageImages(layout: Layout, node: PlannedNode, version: string, images: readonly string[]): Job {
  const directory = imagesOf(layout, version);
  const runtime = images.find((image) => image.includes("/rke2-runtime:"));
  const keep = (image: string): Script => sh`
if ! ${checkSeal(directory)} &>/dev/null; then
  rm -f runtime.tar
  ctr images export runtime.tar ${image}
fi`;
  return {
    kind: "stage-images",
    params: { version, directory, images },
    script: sh`${tools(node)}
mkdir -p ${directory}
cd ${directory}
for image in ${images}; do
  crictl inspecti "$image" &>/dev/null || { echo "Pulling $image"; crictl pull "$image"; }
done
${runtime ? keep(runtime) : sh``}
printf '%s\n' ${images} >list
${seal(directory)}`,
  };
}

/** The first of these images that the node's runtime lacks. */
export const absentImage = (node: PlannedNode, images: readonly string[]): Query<string | undefined> => ({
  kind: "absent-image",
  params: { images },
  script: sh`${tools(node)}
for image in ${images}; do crictl inspecti "$image" &>/dev/null || { field absent "$image"; break; }; done`,
  schema: z.object({ absent: z.string().optional() }).transform(({ absent }) => absent),
});
