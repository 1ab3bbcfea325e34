import { z } from "zod";
import { USE_PROXY } from "../../../hosts/binaries.ts";
import type { Job, Query } from "../../../hosts/host.ts";
import type { Layout } from "../../../hosts/layout.ts";
import { BINARIES } from "../../../hosts/releases.ts";
import { seal } from "../../../hosts/sealed.ts";
import { sh } from "../../../runtime/shell.ts";
import { registrySettings } from "./installation.ts";

/** The names of the images in sealos's own storage on the node. */
export const heldImages: Query<string[]> = {
  kind: "held-cluster-images",
  params: {},
  script: sh`
listing=$(HOME=/root sealos images --json) || exit 1
field images "$(echo "$listing" | tr -d ' \n"' | grep -oE 'names:\[[^]]*' | cut -d[ -f2 | tr , '\n')"`,
  schema: z.object({ images: z.string() }).transform(({ images }) => images.split("\n").filter(Boolean)),
};

/** Why the image's registry does not hand it out. Empty if it does. Nothing is stored. */
export const imageRefusal = (image: string): Query<string> => ({
  kind: "cluster-image-refusal",
  params: { image },
  script: sh`${USE_PROXY}
said=$(HOME=/root timeout 20 sealos inspect --type image ${`docker://${image}`} 2>&1 >/dev/null) && said= || said=\${said:-i/o timeout}
field refusal "$(echo "$said" | tail -n 1 | cut -c 1-300)"`,
  schema: z.object({ refusal: z.string() }).transform(({ refusal }) => refusal),
});

/** Sealed. It holds `binaries`, their checksums, and `registry.tar`. */
export const unpacked = (layout: Layout, version: string): string => `${layout.staged(version)}.cluster-image`;

export const registryArchive = (layout: Layout, version: string): string => `${unpacked(layout, version)}/registry.tar`;

/** Stages this node's binaries from the cluster image, and sets aside what the other nodes need of it. */
export function unpackImage(layout: Layout, image: string, version: string): Job {
  const [directory, binaries] = [unpacked(layout, version), layout.staged(version)];
  const container = `upkeel-${version}`;
  return {
    kind: "unpack-cluster-image",
    params: { image, version, directory, binaries, archive: registryArchive(layout, version) },
    script: sh`${USE_PROXY}
sealos inspect --type image ${image} &>/dev/null || sealos pull ${image}
about=$(sealos inspect --type image ${image} | tr -d ' ')
if [[ $about != *'type":"rootfs"'* || $about != *${`"version":"${version}"`}* ]]; then
  echo ${`${image} is not labelled as a rootfs image of Kubernetes ${version}.`}
  exit 1
fi
unmount() { sealos rm ${container} >/dev/null || true; }
trap unmount EXIT
mount_point=$(sealos create --short --cluster ${container} ${image} | tail -n 1)
rm -rf ${directory} ${binaries}
mkdir -p ${directory} ${binaries}
cd ${binaries}
for name in ${BINARIES}; do install -m 755 "$mount_point/bin/$name" $name; done
found=$(./kubeadm version -o short)
if [[ $found != ${version} ]]; then echo ${`${image} is labelled ${version}, but holds kubeadm`} "$found."; exit 1; fi
sha256sum ${BINARIES} >${directory}/binaries
mkdir -p "$mount_point/registry"
tar -C "$mount_point/registry" -cf ${registryArchive(layout, version)} .
${seal(directory)}`,
  };
}

/** By binary. Each node checks its copies against these. */
export const binarySums = (layout: Layout, version: string): Query<Map<string, string>> => ({
  kind: "cluster-image-sums",
  params: { directory: unpacked(layout, version), version },
  script: sh`
sums=$(cat ${unpacked(layout, version)}/binaries) || exit 1
field sums "$sums"`,
  schema: z
    .object({ sums: z.string() })
    .transform(
      ({ sums }) => new Map([...sums.matchAll(/^(\S+) +(\w+)$/gm)].map(([, sum = "", name = ""]) => [name, sum])),
    ),
});

/** It lists the files that the registry's storage must have. */
const loaded = (layout: Layout, version: string): string => `${layout.staged(version)}.registry`;

/**
 * Adds the cluster image's images to the registry's storage, as sealos does when it syncs over SSH. That takes no login,
 * no temporary registry and no particular sealctl. Each file appears whole, blobs first, and none is replaced.
 */
export const loadRegistry = (layout: Layout, rootfs: string, version: string): Job => ({
  kind: "load-registry",
  params: { version, archive: registryArchive(layout, version), directory: loaded(layout, version) },
  script: sh`${registrySettings(rootfs)}
scratch=$registry_data/.upkeel
trap 'rm -rf "$scratch"' EXIT
rm -rf "$scratch"
mkdir -p "$scratch" ${loaded(layout, version)}
tar -C "$scratch" -xf ${registryArchive(layout, version)}
cd "$scratch"
sync -f .
find . -type f | sort >${loaded(layout, version)}/files
while read -r file; do
  if [[ ! -e ../$file ]]; then mkdir -p "../\${file%/*}" && mv "$file" "../$file"; fi
done <${loaded(layout, version)}/files`,
});

/** A file of the cluster image's that the registry's storage lacks. */
export const registryGap = (layout: Layout, rootfs: string, version: string): Query<string | undefined> => ({
  kind: "registry-gap",
  params: { version, directory: loaded(layout, version) },
  script: sh`${registrySettings(rootfs)}
[[ -e ${loaded(layout, version)}/files ]] || { field gap "nothing was loaded"; exit 0; }
while read -r file; do
  [[ -e $registry_data/$file ]] || { field gap "the registry lacks $file"; break; }
done <${loaded(layout, version)}/files`,
  schema: z.object({ gap: z.string().optional() }).transform(({ gap }) => gap),
});
