import { z } from "zod";
import { imageVersion } from "../../../facts/version.ts";
import type { Query } from "../../../hosts/host.ts";
import { type KubeletService, versionField } from "../../../hosts/kubelet.ts";
import { rows } from "../../../hosts/last-run.ts";
import { type Script, sh } from "../../../runtime/shell.ts";
import type { PlannedNode } from "../basis.ts";
import { FLAVOURS } from "../flavour.ts";

/** RKE2 stays active while it starts a failing kubelet again and again, and says so only in its journal. */
const serviceFields = ({ flavour, unit, binary }: PlannedNode): Script => sh`
show() { systemctl show ${unit} -p "$1" | cut -d= -f2-; }
started=$( (($(show MainPID))) && date -d "$(TZ=UTC show ExecMainStartTimestamp)" +%s)
field installed "$(${binary} --version 2>/dev/null)"
field state "$(show ActiveState)/$(show SubState)"
field restarts "$(show NRestarts)"
field startedAt "\${started:-0}000"
if [[ ${flavour} == rke2 && -n $started ]] && ! grep -qsx kubelet /proc/[0-9]*/comm; then
  field kubeletExits "$(journalctl -q --no-pager -u ${unit} --since "@$started" -n 2000 | grep -c 'Kubelet exited')"
fi`;

const serviceSchema = z.object({
  installed: versionField,
  state: z.string(),
  restarts: z.coerce.number(),
  startedAt: z.coerce.number(),
  kubeletExits: z.coerce.number().default(0),
});

/** A swap stops the unit before it ends, so what is active afterwards is what is on disk. */
const asService = ({
  installed,
  state,
  restarts,
  startedAt,
  kubeletExits,
}: z.infer<typeof serviceSchema>): KubeletService => ({
  installed,
  running: state.startsWith("active/") && !kubeletExits ? installed : undefined,
  state: kubeletExits ? `${state}, but its kubelet exits` : state,
  restarts: restarts + kubeletExits,
  startedAt,
});

/** The unit that runs the kubelet. */
export const service = (node: PlannedNode): Query<KubeletService> => ({
  kind: "service",
  params: { unit: node.unit },
  script: serviceFields(node),
  schema: serviceSchema.transform(asService),
});

const METRICS = [
  "etcd_server_version",
  "etcd_server_is_learner",
  "etcd_server_quota_backend_bytes",
  "etcd_mvcc_db_total_size_in_bytes",
  "etcd_network_active_peers",
  "process_start_time_seconds",
];

function memberOf(health: string, metrics: readonly string[]) {
  const values = (name: string): number[] =>
    metrics.filter((line) => line.startsWith(name)).map((line) => Number(line.split(" ").at(-1)));
  const [learner] = values("etcd_server_is_learner");
  return {
    healthy: /"health": ?"true"/.test(health) && !learner,
    error: learner ? "it is still a learner" : (/"reason": ?"([^"]+)"/.exec(health)?.[1] ?? health),
    version: /server_version="([\d.]+)/.exec(metrics.join())?.[1],
    fullness: (values("etcd_mvcc_db")[0] ?? 0) / (values("etcd_server_quota")[0] ?? 1),
    peers: values("etcd_network_active_peers").filter(Boolean).length,
    startedAt: values("process_start_time_seconds")[0],
  };
}

const healthSchema = serviceSchema
  .extend({
    /** `ok`, or what the API server says is not. Empty on a server that has none. */
    readyz: z.string(),
    serving: versionField,
    /** The answers of the member's own /health and /metrics. Empty on a server that has none. */
    etcdHealth: z.string(),
    etcdMetrics: rows,
    /** RKE2's static pod. k3s runs etcd in its own process. */
    etcdImage: z.string().transform((image) => imageVersion(image)?.slice(1)),
  })
  .transform(({ etcdHealth, etcdMetrics, ...rest }) => ({
    ...rest,
    ...asService(rest),
    member: memberOf(etcdHealth, etcdMetrics),
  }));

export type Health = z.infer<typeof healthSchema>;

/** A server as it is this instant. Neither flavour ships etcdctl, and both serve etcd's metrics on this port. */
export const serverHealth = (node: PlannedNode): Query<Health> => ({
  kind: "server-health",
  params: { unit: node.unit, etcd: node.etcd, apiServer: node.apiServer },
  script: sh`${serviceFields(node)}
get() { curl -sS -g -m 3 --noproxy '*' "$@" 2>&1; }
etcd() { if ${String(node.etcd)}; then get "http://127.0.0.1:2381$1" || get "http://[::1]:2381$1" | grep -v '^curl:'; fi; }
api() {
  if ${String(node.apiServer)}; then
    get --cacert ${node.dataDir}/server/tls/server-ca.crt --cert ${node.dataDir}/server/tls/client-admin.crt \
      --key ${node.dataDir}/server/tls/client-admin.key "$(sed -n 's/^ *server: *//p' ${node.kubeconfig} | sed -n 1p)$1"
  fi
}
field readyz "$(api /readyz | grep -v '^\[+\]' | head -n 3 | paste -sd ' ')"
field serving "$(api /version | grep gitVersion)"
field etcdHealth "$(etcd /health | cut -c1-300)"
field etcdMetrics "$(etcd /metrics | grep -E ${`^(${METRICS.join("|")})[{ ]`})"
field etcdImage "$(sed -nE 's/^ *(- )?image: *//p' ${node.dataDir}/agent/pod-manifests/etcd.yaml 2>/dev/null | sed -n 1p)"`,
  schema: healthSchema,
});

/** By name, the digest of each bundled chart in the server's manifests: of its `chartContent`, or else its `chart`. */
export const bundledCharts = ({ flavour, dataDir }: PlannedNode): Query<Map<string, string>> => ({
  kind: "bundled-charts",
  params: {},
  script: sh`
field charts "$(ls -d ${dataDir}/server/manifests/* 2>/dev/null | grep -E ${FLAVOURS[flavour].charts} | while IFS= read -r file; do
  [[ ! -e $file.skip ]] || continue
  tr -d "\"'\r" <"$file" | awk '
    function finish() { if (chart != "") print name, chart; name = chart = "" }
    /^---/ { finish() }
    /^  name: / && name == "" { name = $2 }
    /^  chartContent: / || (/^  chart: / && chart == "") { chart = $2 }
    END { finish() }' | while read -r name chart; do echo "$name $(printf %s "$chart" | sha256sum | cut -c1-64)"; done
done)"`,
  schema: z
    .object({ charts: rows })
    .transform(({ charts }) => new Map(charts.map((line) => [line.split(" ")[0] ?? "", line.split(" ")[1] ?? ""]))),
});

/** The unit's journal, the logs that its kubelet and containerd keep in files, crashed static pods, and full disks. */
export const recentLogs = ({ unit, dataDir }: PlannedNode, seconds: number): Query<string> => ({
  kind: "logs",
  params: { seconds, unit },
  script: sh`
lately() { [[ -n $(find "$1" -mmin ${`-${Math.ceil(seconds / 60)}`} 2>/dev/null) ]] && echo "==> $1 <==" && tail -n "$2" "$1"; }
field logs "$({
  lately ${dataDir}/agent/containerd/containerd.log 25
  lately ${dataDir}/agent/logs/kubelet.log 60
  # A container has a log for each of its last two starts, so a second one means that it ended.
  for folder in /var/log/pods/kube-system_{etcd,kube-apiserver,kube-controller-manager,kube-scheduler}-*/*/; do
    for log in $(ls -t "$folder"*.log 2>/dev/null | head -n 2); do
      if [[ $log != */0.log || -e $folder/1.log ]]; then lately "$log" 25; fi
    done
  done
  journalctl -q --no-pager -u ${unit} --since ${`-${seconds}s`} -n 200
  df -Ph / /var/lib ${dataDir} | awk '$5 + 0 >= 95 && !seen[$6]++ { print "Nearly full: " $0 }'
} | sed -E -e 's#(K10[0-9a-f]+::|-token[= ])[^ "]+#\1[hidden]#g' -e 's#(://[^/ :@]+:)[^ ]*@#\1[hidden]@#g' | cut -c 1-1500)"`,
  schema: z.object({ logs: z.string() }).transform(({ logs }) => logs),
});
