import { z } from "zod";
import type { Job, Query } from "../../../hosts/host.ts";
import type { Layout } from "../../../hosts/layout.ts";
import { POD_PROCESSES } from "../../../hosts/pods.ts";
import { checkSeal } from "../../../hosts/sealed.ts";
import { type Script, sh } from "../../../runtime/shell.ts";
import type { PlannedNode } from "../basis.ts";
import { checkTrust } from "./backup.ts";
import { putBack, restart } from "./program.ts";
import { unitReader } from "./settings.ts";

/** While this drop-in exists the unit cannot start, even if the node reboots. */
export const holdOf = (unit: string): string => `/etc/systemd/system/${unit}.d/99-upkeel-hold.conf`;

/** All that can be checked while the cluster still runs. `snapshot` is given on the server that is restored from it. */
export const prepareRestore = (layout: Layout, node: PlannedNode, snapshot: string | undefined): Job => ({
  kind: "prepare-restore",
  params: { backup: layout.backup(0), snapshot },
  script: sh`
${checkSeal(layout.backup(0))}
if [[ -d ${layout.packages(node.kubelet)} ]]; then ${checkSeal(layout.packages(node.kubelet))}; fi
${checkTrust(layout)} || { echo "A CA, an encryption key or the token changed since the backup."; exit 1; }
${snapshot ? checkSeal(snapshot) : sh``}
# The present data is kept, and as much again takes its place.
db=${node.dataDir}/server/db
if [[ -d $db ]]; then
  needed=$({ du -skc "$db"/{etcd,state.db*} 2>/dev/null || true; } | tail -n 1 | cut -f1)
  for place in ${layout.root} "$db"; do
    (($(df -Pk "$place" | awk 'NR == 2 { print $4 }') > needed)) || { echo "No space left on device for $needed kB in $place."; exit 1; }
  done
fi`,
});

const STRAYS = sh`${POD_PROCESSES}
control_plane() { pod_pids $(ls /var/log/pods 2>/dev/null | sed -nE 's/^kube-system_kube-(apiserver|controller-manager|scheduler)-.*_//p'); }
all_pods() { pod_pids $(pod_uids); }`;

/**
 * Stops the service and every pod, as upstream's rollback does: the restored store's revisions are lower than those
 * that running pods have seen. Its killall script is not used, since that removes whatever it fails to unmount.
 */
export const stopNode = ({ unit }: PlannedNode): Job => ({
  kind: "stop-node",
  params: { unit },
  script: sh`${STRAYS}
mkdir -p "$(dirname ${holdOf(unit)})"
printf '[Unit]\nConditionPathExists=!%s\n' ${holdOf(unit)} >${holdOf(unit)}
systemctl daemon-reload
systemctl stop ${unit} || true
end_all 0 control_plane
end_all 30 all_pods`,
});

/** What still runs, of all that `stopNode` ends. */
export const stillRunning = ({ unit }: PlannedNode): Query<string | undefined> => ({
  kind: "still-running",
  params: { unit },
  script: sh`${STRAYS}
field running "$([[ $(systemctl show ${unit} -p MainPID) == MainPID=0 ]] || echo ${unit}; for pid in $(all_pods); do cat /proc/$pid/comm; done)"`,
  schema: z.object({ running: z.string() }).transform(({ running }) => running.split("\n").join(", ") || undefined),
});

const whileHeld = ({ unit }: PlannedNode): Script => sh`
if [[ ! -e ${holdOf(unit)} || $(systemctl show ${unit} -p MainPID) != MainPID=0 ]]; then echo ${unit}" was started again during the restore."; exit 1; fi`;

/**
 * Shell: `set_aside PLACE PATH…` moves these, under the data directory, into a new directory of PLACE. Contents move and
 * not directories, which may be mount points. The snapshots in server/db stay.
 */
const setAside = ({ dataDir }: PlannedNode): Script => sh`
set_aside() {
  local place path
  mkdir -p "$1"
  place=$(mktemp -d "$1/replaced-XXXXXX")
  for path in "\${@:2}"; do
    [[ -e $path ]] || continue
    mkdir -p "$place/$(dirname "$path")"
    mv "$path" "$place/$path"
  done
  sync -f "$place"
}
cd ${dataDir}`;

/**
 * Moves the present data aside, with the newer release's static pods, and puts the old program back. SQLite's snapshot
 * is copied into place; an etcd member is left empty, to be reset or to join again.
 */
export function restoreNode(layout: Layout, node: PlannedNode, serial: number, sqlite: string | undefined): Job {
  const copy = (snapshot: string): Script => sh`
${checkSeal(snapshot)}
install -m 600 -t server/db ${snapshot}/state.db ${snapshot}/state.db-wal
sync -f server/db`;
  return {
    kind: "restore-node",
    params: { backup: layout.backup(0), version: node.kubelet, unit: node.unit, etcd: node.etcd, sqlite },
    script: sh`${whileHeld(node)}${setAside(node)}
set_aside ${layout.restore(serial)} agent/pod-manifests/{etcd,kube-apiserver,kube-controller-manager,kube-scheduler,cloud-controller-manager,kube-proxy}.yaml \
  ${node.etcd ? sh`server/db/etcd/* server/db/reset-flag` : sh``} ${sqlite ? sh`server/db/state.db{,-wal,-shm}` : sh``}
${sqlite ? copy(sqlite) : sh``}
# A node of packages that the run never swaps has none staged, and needs none.
if [[ ${node.install} == file || -d ${layout.packages(node.kubelet)} ]]; then
${putBack(layout, node, 0, node.kubelet)}
fi`,
  };
}

const resetMark = (layout: Layout, serial: number): string => `${layout.restore(serial)}/reset`;

/**
 * Makes a cluster of one member from the snapshot, with the unit's own flags and environment. Each attempt runs it at
 * most once, so one that was cut short waits for a person's Retry.
 */
export function clusterReset(layout: Layout, node: PlannedNode, serial: number, name: string, attempt: number): Job {
  const [mark, snapshot] = [resetMark(layout, serial), layout.snapshot(name)];
  return {
    kind: "cluster-reset",
    params: { snapshot, mark, attempt, unit: node.unit },
    script: sh`${whileHeld(node)}${setAside(node)}${STRAYS}${unitReader(node.flavour)}
${checkSeal(snapshot)}
if [[ -e ${mark}.began-${attempt} ]]; then
  echo "The cluster reset was cut short, and its outcome is unknown. Retry moves what it left aside, and resets from the snapshot again."
  exit 1
fi
rm -f ${mark}.done
touch ${mark}.began-${attempt}
sync -f ${mark}.began-${attempt}
end_all 10 all_pods
set_aside ${layout.restore(serial)} server/db/etcd/* server/db/reset-flag agent/pod-manifests/etcd.yaml
unit=${node.unit}
load_environment
mapfile -t words < <(unit_words)
status=0
# Into a file, since what it starts may outlive it and hold a pipe open.
"\${words[@]}" --cluster-reset --cluster-reset-restore-path=${snapshot}/etcd.db --etcd-s3=false --server= >${mark}.log 2>&1 || status=$?
tail -n 40 ${mark}.log | cut -c 1-1000
# RKE2 leaves the etcd pod that it reset with running.
end_all 10 all_pods
((status == 0)) && grep -q 'restart without --cluster-reset' ${mark}.log || exit 1
touch ${mark}.done`,
  };
}

export const wasReset = (layout: Layout, serial: number): Query<boolean> => ({
  kind: "was-reset",
  params: { mark: resetMark(layout, serial) },
  script: sh`field reset "$([[ -e ${resetMark(layout, serial)}.done ]] && echo true || echo false)"`,
  schema: z.object({ reset: z.stringbool() }).transform(({ reset }) => reset),
});

export const startNode = (node: PlannedNode): Job => ({
  kind: "start-node",
  params: { unit: node.unit },
  script: sh`
rm -f ${holdOf(node.unit)}
${restart(node)}`,
});
