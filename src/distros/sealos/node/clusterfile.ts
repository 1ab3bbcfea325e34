import { z } from "zod";
import { versionIn } from "../../../facts/version.ts";
import type { Job, Query } from "../../../hosts/host.ts";
import { rows } from "../../../hosts/last-run.ts";
import type { Layout } from "../../../hosts/layout.ts";
import { type Script, sh } from "../../../runtime/shell.ts";

/**
 * The Clusterfile holds SSH passwords, keys and the registry's login, so it is read and edited where it lies. Nodes have
 * no YAML tool, and awk follows block YAML, which is what sealos writes after every command.
 */

export const clusterfileOf = (name: string): string => `/root/.sealos/${name}/Clusterfile`;

/** Notes which lines hold `spec.image` and `status.mounts`. sealos takes the version from the `first` rootfs mount. */
const OUTLINE = `
function plain(text) { sub(/[ \\t]+#.*/, "", text); gsub(/["'\\t\\r ]/, "", text); return text }
{ line[NR] = $0 }
/^---/ { document++; next }
/^[ \\t\\r]*(#|$)/ { next }
{
  match($0, /^ */); indent = RLENGTH
  match($0, /^ *(- +)?/); column = RLENGTH
  rest = substr($0, column + 1)
  key = rest; sub(/:.*/, "", key)
  value = plain(substr(rest, length(key) + 2))
  start[NR] = column + length(key) + 1
  documentOf[NR] = document + 0
}
column == 0 { top = key; level = -1; section = ""; if (key == "kind" && value == "Cluster") isCluster[document + 0] = 1; next }
level < 0 { level = indent }
column == level { section = top "." key; items = -1; next }
items < 0 { items = indent }
section == "spec.image" && indent == items && column > indent { entry[NR] = plain(rest); start[NR] = column - 1 }
section == "status.mounts" {
  if (indent == items && column > indent) { mount = NR; fields = column }
  owner[NR] = mount
  if (column == fields) { field = key; labels = -1; at[mount, key] = NR; says[mount, key] = value; next }
  if (labels < 0) labels = indent
  if (field == "labels" && indent == labels && key == "version") { at[mount, "label"] = NR; says[mount, "label"] = value }
}
END {
  for (n = 1; n <= NR; n++) {
    if (owner[n] != n || !isCluster[documentOf[n]] || says[n, "type"] != "rootfs") continue
    if (first) { stale[n] = 1; staleImage[says[n, "imageName"]] = 1; others++ } else first = n
  }
  for (n = NR; n >= 1; n--) if (isCluster[documentOf[n]] && (n in entry) && entry[n] == says[first, "imageName"]) listed = n
  understood = first && listed && at[first, "name"] && at[first, "mountPoint"] && at[first, "label"]
}`;

const READ = `${OUTLINE}
END { if (understood) print says[first, "imageName"], says[first, "label"], others + 0, says[first, "mountPoint"] }`;

const PATCHES = `${OUTLINE}
END { for (n = 1; n <= NR; n++) if (owner[n] == n && isCluster[documentOf[n]] && says[n, "type"] == "patch") print says[n, "imageName"] }`;

/** `sealos add` copies every rootfs image in `spec.image` to a new node, so one that a failed `sealos run` left has to go. */
const REWRITE = `${OUTLINE}
function put(n, text) { line[n] = substr(line[n], 1, start[n]) " " text (line[n] ~ /\\r$/ ? "\\r" : "") }
END {
  if (!understood) exit 1
  put(listed, image); put(at[first, "imageName"], image); put(at[first, "label"], version); put(at[first, "name"], container)
  if (mountPoint != "") put(at[first, "mountPoint"], mountPoint)
  for (n = 1; n <= NR; n++) {
    if (owner[n] in stale) continue
    if (n != listed && isCluster[documentOf[n]] && (n in entry) && (entry[n] == image || entry[n] in staleImage)) continue
    print line[n]
  }
}`;

const rootfsMount = z.tuple([
  z.string().regex(/^\w[\w.:/@-]*$/),
  z.string().transform(versionIn).pipe(z.string()),
  z.coerce.number(),
  z.string().regex(/^[\w./-]*$/),
]);

export interface Clusterfile {
  image: string;
  version: string;
  /** How many more rootfs mounts it has. */
  others: number;
  mountPoint: string;
  /** The images of its patch mounts. */
  patches: string[];
}

const schema = z
  .object({ rootfs: z.string().optional(), patches: rows.default([]) })
  .transform(({ rootfs, patches }) => {
    if (rootfs === undefined) return "absent";
    const found = rootfsMount.safeParse(rootfs.split(" ")).data;
    return found
      ? { image: found[0], version: found[1], others: found[2], mountPoint: found[3], patches }
      : "unreadable";
  });

/** The rootfs mount and the patch images of the Clusterfile at this path, and nothing else of it. */
export const readClusterfile = (path: string): Query<Clusterfile | "absent" | "unreadable"> => ({
  kind: "clusterfile",
  params: { path },
  script: sh`if [[ -f ${path} ]]; then
  field rootfs "$(awk ${READ} ${path})"
  field patches "$(awk ${PATCHES} ${path})"
fi`,
  schema,
});

export interface Entry {
  image: string;
  version: string;
  /** The name of the container that sealos mounts the image in. */
  container: string;
  /** Whether this node's sealos is to mount it. The others' copies are only told where that is. */
  mounts: boolean;
  mountPoint?: string;
}

const mountPointOf = ({ image, container, mounts, mountPoint = "" }: Entry): Script =>
  mounts ? sh`$(sealos create --short --cluster ${container} ${image} | tail -n 1)` : sh`${mountPoint}`;

/** Puts an image in the place of the rootfs mount's. The file as it first was is kept with the run's backups. */
export const recordVersion = (layout: Pick<Layout, "root">, path: string, entry: Entry): Job => ({
  kind: "record-version",
  params: { path, ...entry },
  script: sh`
if [[ ! -f ${path} ]]; then echo "This node has no Clusterfile."; exit 0; fi
file=$(readlink -f ${path})
now=$(awk ${READ} "$file")
if [[ -z $now ]]; then echo "$file has no rootfs mount that is also in spec.image, or is not block YAML."; exit 1; fi
if [[ $now == ${`${entry.image} ${entry.version} 0 `}* ]]; then echo "$file names this image already."; exit 0; fi
mount_point=${mountPointOf(entry)}
${entry.mounts ? sh`[[ -f $mount_point/bin/kubeadm ]] || { echo "sealos did not mount the image: $mount_point"; exit 1; }` : sh``}
mkdir -p ${layout.root}
[[ -e ${layout.root}/Clusterfile ]] || cp -a "$file" ${layout.root}/Clusterfile
trap 'rm -f "$file.upkeel"' EXIT
cp -a "$file" "$file.upkeel"
awk -v image=${entry.image} -v version=${entry.version} -v container=${entry.container} -v mountPoint="$mount_point" \
  ${REWRITE} "$file" >"$file.upkeel"
sync "$file.upkeel"
mv -f "$file.upkeel" "$file"`,
});
