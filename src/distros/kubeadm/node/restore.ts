import { z } from "zod";
import type { Job, Query } from "../../../hosts/host.ts";
import { RESTART_KUBELET } from "../../../hosts/kubelet.ts";
import type { Layout } from "../../../hosts/layout.ts";
import { checkSeal, seal } from "../../../hosts/sealed.ts";
import { type Script, sh } from "../../../runtime/shell.ts";
import type { PlannedNode } from "../basis.ts";
import { checkTrust } from "./backup.ts";
import { etcdTools } from "./etcd.ts";
import { bringBackImages, putBackBinaries, putBackKubeletFiles } from "./revert.ts";
import { MANIFESTS, STATIC_PODS } from "./static-pods.ts";

/** While this drop-in exists the kubelet cannot start, even if the node reboots or a package asks. */
export const HOLD = "/etc/systemd/system/kubelet.service.d/99-upkeel-hold.conf";

/** Far more revisions than can have been written since the snapshot, so that no watcher trusts its cache. */
const BUMP = 1_000_000_000;

export const preparedData = (layout: Layout, serial: number): string => `${layout.restore(serial)}/prepared`;

const prepareMember = (
  layout: Layout,
  node: PlannedNode,
  serial: number,
  snapshot: string,
): Script => sh`${etcdTools(layout)}
${checkSeal(snapshot)}
${checkSeal(layout.etcdTools)}
${checkTrust(layout)} || { echo "A CA or an encryption key changed since the backup."; exit 1; }
${bringBackImages(layout, node)}
manifests=${layout.backup(0)}/files${MANIFESTS}
[[ -z $(flag etcd wal-dir) ]] || { echo "etcd keeps its log in a --wal-dir of its own, and has to be restored by hand."; exit 1; }
name=$(flag etcd name)
peer=$(flag etcd initial-advertise-peer-urls)
grep -qxF "$name=$peer" ${snapshot}/members || { echo "$name=$peer is not one of the snapshot's members."; exit 1; }
rm -rf ${preparedData(layout, serial)}
mkdir -p ${layout.restore(serial)}
bump=()
if etcdutl snapshot restore --help | grep bump-revision >/dev/null; then bump=(--bump-revision ${BUMP} --mark-compacted); fi
etcdutl snapshot restore ${snapshot}/etcd.db --data-dir ${preparedData(layout, serial)} --name "$name" "\${bump[@]}" \
  --initial-advertise-peer-urls "$peer" --initial-cluster "$(paste -sd , ${snapshot}/members)" --initial-cluster-token ${layout.restore(serial)}
# Room to keep the present data, and for the prepared data in its place.
data=$(flag etcd data-dir)
mkdir -p "$data"
room() { (($(df -Pk "$1" | awk 'NR == 2 { print $4 }') > $2)) || { echo "No space left on device for $2 kB in $1."; exit 1; }; }
room ${layout.root} $(du -skc "$data" ${preparedData(layout, serial)} | tail -n 1 | cut -f1)
room "$data" $(du -sk ${preparedData(layout, serial)} | cut -f1)
${seal(preparedData(layout, serial))}`;

/** All that can be checked and made ready while the cluster still runs. */
export const prepareRestore = (layout: Layout, node: PlannedNode, serial: number, name: string): Job => ({
  kind: "prepare-restore",
  params: {
    backup: layout.backup(0),
    snapshot: layout.snapshot(name),
    prepared: node.controlPlane ? preparedData(layout, serial) : undefined,
  },
  script: sh`
${checkSeal(layout.backup(0))}
if [[ -d ${layout.packages(node.kubelet)} ]]; then ${checkSeal(layout.packages(node.kubelet))}; fi
${node.controlPlane ? prepareMember(layout, node, serial, layout.snapshot(name)) : sh``}`,
});

/** Shell: `strays` lists the processes that must be gone before etcd is replaced. */
const strays = (layout: Layout, node: string): Script => sh`${STATIC_PODS}
control_plane() { for name in kube-apiserver kube-controller-manager kube-scheduler; do static_pid $name ${node}; done; }
etcd_pod() { ls /var/log/pods | sed -n "s/^kube-system_etcd-"${node}"_//p"; }
newer_pods() { pod_pids $(pod_uids | { grep -vxF -f ${layout.backup(0)}/pods -f <(etcd_pod) || true; }); }
strays() { control_plane; newer_pods; }`;

/**
 * Stops the kubelet, the API server and every pod made since the backup. The restored cluster will start the pods that
 * those replaced, and a StatefulSet's pod must not then run twice.
 */
export const stopNode = (layout: Layout, node: string): Job => ({
  kind: "stop-node",
  params: { backup: layout.backup(0) },
  script: sh`${strays(layout, node)}
mkdir -p "$(dirname ${HOLD})"
printf '[Unit]\nConditionPathExists=!%s\n' ${HOLD} >${HOLD}
systemctl daemon-reload
systemctl stop kubelet
end_all 0 control_plane
end_all 30 newer_pods`,
});

/** What still runs, of all that `stopNode` ends. */
export const stillRunning = (layout: Layout, node: string): Query<string | undefined> => ({
  kind: "still-running",
  params: { backup: layout.backup(0) },
  script: sh`${strays(layout, node)}
field running "$(systemctl is-active -q kubelet && echo kubelet; for pid in $(strays); do cat /proc/$pid/comm; done)"`,
  schema: z.object({ running: z.string() }).transform(({ running }) => running.split("\n").join(", ") || undefined),
});

const replaceMember = (layout: Layout, node: string, serial: number): Script => {
  const replaced = `${layout.restore(serial)}/replaced`;
  return sh`${strays(layout, node)}
${checkSeal(preparedData(layout, serial))}
end_all 10 static_pid etcd ${node}
data=$(manifests=${layout.backup(0)}/files${MANIFESTS} flag etcd data-dir)
[[ $data == /?* ]]
if [[ ! -e ${replaced}/SHA256SUMS ]]; then
  rm -rf ${replaced}
  mkdir -p ${replaced}/kubernetes
  find /etc/kubernetes/ -mindepth 1 -maxdepth 1 ! -name tmp -exec cp -a -t ${replaced}/kubernetes {} +
  if [[ -d $data/member ]]; then cp -a "$data/member" ${replaced}/member; fi
  ${seal(replaced)}
  sync -f ${replaced}
fi
rm -rf "$data/member"
cp -R ${preparedData(layout, serial)}/member "$data/member"
chown -R --reference "$data" "$data/member"
chmod -R go= "$data/member"
sync -f "$data"`;
};

/** Keeps the present etcd data and config aside, then puts the node back as it was. */
export const restoreNode = (layout: Layout, node: PlannedNode, serial: number): Job => ({
  kind: "restore-node",
  params: { backup: layout.backup(0), prepared: node.controlPlane ? preparedData(layout, serial) : undefined },
  script: sh`
if [[ ! -e ${HOLD} ]] || systemctl is-active -q kubelet; then echo "The kubelet was started again during the restore."; exit 1; fi
${node.controlPlane ? replaceMember(layout, node.name, serial) : sh``}
cp -a ${layout.backup(0)}/files/etc/kubernetes/. /etc/kubernetes/
${putBackKubeletFiles(layout.backup(0))}
${putBackBinaries(layout, node, 0, node.kubelet)}`,
});

export const startNode: Job = {
  kind: "start-node",
  params: {},
  script: sh`
rm -f ${HOLD}
${RESTART_KUBELET}`,
};
