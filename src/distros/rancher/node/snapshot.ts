import { z } from "zod";
import type { Job, Query } from "../../../hosts/host.ts";
import { rows } from "../../../hosts/last-run.ts";
import type { Layout } from "../../../hosts/layout.ts";
import { seal } from "../../../hosts/sealed.ts";
import { MINUTE } from "../../../runtime/clock.ts";
import { type Script, sh } from "../../../runtime/shell.ts";
import type { PlannedNode } from "../basis.ts";
import { unitReader } from "./settings.ts";
import { tools } from "./staging.ts";

/** The files of an etcd snapshot's directory, in the order in which they are copied: the seal last. */
export const SNAPSHOT_FILES = ["etcd.db", "taken", "objects", "SHA256SUMS"];

/** Shell: `objects` prints `<resource> <name> <version>` for all that the API stores, or fails. No value is printed. */
const inventory = (node: PlannedNode): Script => sh`${tools(node)}
objects() {
  local resources
  resources=$({ kubectl --request-timeout 5s api-resources --verbs=list,watch -o name || true; } | grep -vE '^(events|leases|etcdsnapshotfiles|addons)(\.|$)' | paste -sd ,)
  [[ -n $resources ]] && kubectl --request-timeout 45s get "$resources" -A --no-headers \
    -o custom-columns=:.apiVersion,:.kind,:.metadata.namespace,:.metadata.name,:.metadata.uid,:.metadata.generation,:.metadata.resourceVersion | awk '{
      resource = tolower($2)
      if (!sub(/cy$/, "cies", resource) && !sub(/ss$/, "sses", resource)) sub(/s?$/, "s", resource)
      if (resource == "nodes") next
      if (sub(/\/.*/, "", $1) && $1 ~ /\./ && $1 !~ /k8s\.io$/) resource = resource "." $1
      print resource, ($3 == "<none>" ? "" : $3 "/") $4, $5 "/" ($6 == "<none>" ? $7 : $6)
    }'
}`;

// The flags are spelled as in config.yaml, since the program refuses two spellings of one flag.
const saveEtcd = ({ flavour, unit, binary, dataDir, kubeconfig }: PlannedNode): Script => sh`${unitReader(flavour)}
unit=${unit}
load_environment
# The address that the server joined at is not the one to ask.
unset ${flavour.toUpperCase()}_URL
# k3s's supervisor shares the API's port, and the command does not follow a changed one.
url=$(sed -n 's/^ *server: *//p' ${kubeconfig} | sed -n 1p)
where=
if [[ ${flavour} == k3s && $url != https://127.0.0.1:6443 && $(${binary} etcd-snapshot save --help) == *etcd-server* ]]; then where=--etcd-server=$url; fi
${binary} etcd-snapshot save $where --name upkeel --data-dir ${dataDir} --etcd-snapshot-dir "$PWD/new" --etcd-snapshot-compress=false --etcd-s3=false
mv new/upkeel-* etcd.db
# etcd ends a snapshot with the SHA-256 of all that comes before.
[[ $(head -c -32 etcd.db | sha256sum | cut -c1-64) == $(tail -c 32 etcd.db | od -An -v -tx1 | tr -d ' \n') ]] ||
  { echo "The snapshot does not match its own checksum."; exit 1; }`;

/**
 * While SQLite's log keeps its header it only grows, and holds every page that reaches the database meanwhile. A copy of
 * the database and then of the log is so whole without stopping k3s: https://www.sqlite.org/walformat.html
 */
const saveSqlite = ({ dataDir }: PlannedNode): Script => sh`
live=${dataDir}/server/db/state.db
header() { head -c 32 "$live-wal" | od -An -v -tx1; }
for ((try = 1; ; try++)); do
  before=$(header)
  cp "$live" state.db
  cp "$live-wal" state.db-wal
  [[ $(header) != "$before" ]] || break
  if ((try == 20)); then echo "The database was checkpointed during each of 20 copies."; exit 1; fi
done
[[ $(head -c 15 state.db) == "SQLite format 3" ]] || { echo "$live is not an SQLite database."; exit 1; }`;

export function snapshot(layout: Layout, node: PlannedNode, name: string): Job {
  const directory = layout.snapshot(name);
  return {
    kind: "snapshot",
    params: { directory, name, datastore: node.etcd ? "etcd" : "sqlite" },
    script: sh`${inventory(node)}
rm -rf ${directory}
mkdir -p ${directory}/new
cd ${directory}
date +%s >taken
# Read just before, so that what is counted as written since errs on the high side. Left empty, the loss is called unknown.
objects >objects 2>/dev/null || : >objects
${node.etcd ? saveEtcd(node) : saveSqlite(node)}
rm -rf new .metadata
${seal(directory)}`,
  };
}

const change = z.tuple([z.string(), z.enum(["created", "changed", "deleted"]), z.coerce.number(), z.string()]);

const sinceSchema = z.object({
  /** False when the API did not list its objects, now or then. */
  known: z.stringbool(),
  /** `<resource> <how> <count> <up to three names, with commas>` */
  changes: rows.default([]).transform((lines) =>
    lines.map((line) => {
      const [resource, how, count, names] = change.parse(line.split(" "));
      return { resource, how, count, names: names.split(",") };
    }),
  ),
});

/** What the API has been told since a snapshot, counted on the node. */
export const sinceSnapshot = (layout: Layout, node: PlannedNode, name: string): Query<z.infer<typeof sinceSchema>> => ({
  kind: "since-snapshot",
  params: { snapshot: layout.snapshot(name) },
  timeoutMs: 3 * MINUTE,
  script: sh`${inventory(node)}
cd ${layout.snapshot(name)} || exit 1
set -o pipefail
[[ -s objects ]] && changes=$(objects 2>/dev/null | awk '
  function note(key, how,   part, group) {
    split(key, part, " ")
    group = part[1] " " how
    if (++count[group] <= 3) names[group] = names[group] (count[group] > 1 ? "," : "") part[2]
  }
  { key = $1 " " $2 }
  FILENAME == "objects" { before[key] = $3; next }
  { if (!(key in before)) note(key, "created"); else if (before[key] != $3) note(key, "changed"); delete before[key] }
  END { for (key in before) note(key, "deleted"); for (group in count) print group, count[group], names[group] }
' objects -) || { field known false; exit 0; }
field known true
field changes "$changes"`,
  schema: sinceSchema,
});
