import { z } from "zod";
import type { Query } from "../../../hosts/host.ts";
import { PATH_OF, versionField } from "../../../hosts/kubelet.ts";
import { BACKUP_FIELDS, backupFields, rows } from "../../../hosts/last-run.ts";
import type { Layout } from "../../../hosts/layout.ts";
import { sh } from "../../../runtime/shell.ts";
import { checkTrust } from "./backup.ts";
import { etcdTools } from "./etcd.ts";
import { MANIFEST_FIELDS, manifestFields } from "./machine.ts";
import { KUBELET_FILES, MANIFESTS } from "./static-pods.ts";

/** Reads of what a run left on a node, from which its rollbacks are planned. None needs the API. */

const remainsSchema = z.object({
  ...manifestFields,
  ...backupFields,
  kubelet: versionField,
  kubeletRuns: z.stringbool(),
  configChanged: z.stringbool(),
  manifestsChanged: z.stringbool(),
  trustChanged: z.stringbool(),
  etcdImageBefore: manifestFields.etcdImage,
});

export type Remains = z.infer<typeof remainsSchema>;

export const remains = (layout: Layout): Query<Remains> => ({
  kind: "remains",
  params: { root: layout.root },
  script: sh`${etcdTools(layout)}${PATH_OF}${MANIFEST_FIELDS}
${BACKUP_FIELDS(layout)}
backup=${layout.backup(0)}
differs() { for path in "$@"; do [[ ! -e $backup/files$path ]] || cmp -s "$path" "$backup/files$path" || { echo true; return; }; done; echo false; }
field kubelet "$("$(path_of kubelet)" --version 2>/dev/null)"
field kubeletRuns "$(systemctl is-active -q kubelet && echo true || echo false)"
field configChanged "$(differs ${KUBELET_FILES})"
field manifestsChanged "$(differs ${MANIFESTS}/{etcd,kube-apiserver,kube-controller-manager,kube-scheduler}.yaml)"
field trustChanged "$(${checkTrust(layout)} &>/dev/null && echo false || echo true)"
field etcdImageBefore "$(manifests=$backup/files${MANIFESTS} image_of etcd)"`,
  schema: remainsSchema,
});

const change = z.tuple([z.string(), z.enum(["created", "changed", "deleted"]), z.coerce.number(), z.string()]);

const sinceSchema = z.object({
  /** False when etcd did not list its keys. */
  known: z.stringbool(),
  membersChanged: z.stringbool().default(false),
  /** etcd before 3.5.10 cannot raise the revision on restoring. */
  bumps: z.stringbool(),
  /** `<resource> <how> <count> <up to three names, with commas>` */
  changes: rows.default([]).transform((lines) =>
    lines.map((line) => {
      const [resource, how, count, names] = change.parse(line.split(" "));
      return { resource, how, count, names: names.split(",") };
    }),
  ),
});

export type Since = z.infer<typeof sinceSchema>;

/** What etcd has been told since a snapshot, counted on the node from keys and revisions. No value is read. */
export const sinceSnapshot = (layout: Layout, name: string): Query<Since> => ({
  kind: "since-snapshot",
  params: { snapshot: layout.snapshot(name) },
  script: sh`${etcdTools(layout)}
cd ${layout.snapshot(name)} || exit 1
set -o pipefail
manifests=${layout.backup(0)}/files${MANIFESTS}
field bumps "$(etcdutl snapshot restore --help | grep bump-revision >/dev/null && echo true || echo false)"
now=$(members 2>/dev/null) || { field known false; exit 0; }
field membersChanged "$([[ $now == "$(cat members)" ]] && echo false || echo true)"
changes=$(etcdctl --dial-timeout 2s --command-timeout 45s get /registry/ --prefix --keys-only -w fields 2>/dev/null | awk -v revision="$(cat revision)" '
  function note(key, how,   part, depth, resource, i, name) {
    depth = split(key, part, "/")
    i = part[3] ~ /\./ || part[3] == "services" ? 5 : 4
    resource = part[3] == "services" ? (part[4] == "specs" ? "services" : "endpoints") : i == 5 ? part[4] "." part[3] : part[3]
    for (name = part[i++]; i <= depth; i++) name = name "/" part[i]
    gsub(/[ ,]/, "_", name)
    group = resource " " how
    if (++count[group] <= 3) names[group] = names[group] (count[group] > 1 ? "," : "") name
  }
  FILENAME == "keys" { before[$0]; next }
  $1 == "\"Key\"" { key = $0; gsub(/^"Key" : "|"$/, "", key); delete before[key] }
  $1 == "\"CreateRevision\"" { created = $3 + 0 }
  $1 == "\"ModRevision\"" && $3 + 0 > revision + 0 { note(key, created > revision + 0 ? "created" : "changed") }
  END { for (key in before) note(key, "deleted"); for (group in count) print group, count[group], names[group] }
' keys -) || { field known false; exit 0; }
field known true
field changes "$changes"`,
  schema: sinceSchema,
});
