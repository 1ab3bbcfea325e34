import { z } from "zod";
import { versionIn } from "../facts/version.ts";
import { sh } from "../runtime/shell.ts";
import type { Query } from "./host.ts";

/** Shell: `path_of NAME` prints where kubelet, kubeadm or kubectl is installed, or nothing. */
export const PATH_OF = sh`
path_of() {
  local found=
  if [[ $1 == kubelet ]]; then found=$(systemctl show kubelet -p ExecStart | sed -n 's/.*{ path=\([^ ;]*\).*/\1/p' | tail -n 1); fi
  [[ \${found##*/} == "$1" ]] || found=$(PATH=$PATH:/opt/bin command -v "$1" || true)
  if [[ -n $found ]]; then readlink -f "$found"; fi
}`;

/** A field that holds a version, or is empty when the program could not say. */
export const versionField = z.string().transform(versionIn);

export interface KubeletService {
  /** The version of the binary on disk. */
  installed?: string;
  /** The version of the process. */
  running?: string;
  /** As systemd has it: `active/running`, `activating/auto-restart`, … */
  state: string;
  restarts: number;
  /** On the node's clock, and 0 when no process runs. */
  startedAt: number;
}

export const kubeletService: Query<KubeletService> = {
  kind: "kubelet",
  params: {},
  script: sh`${PATH_OF}
show() { systemctl show kubelet -p "$1" | cut -d= -f2-; }
pid=$(show MainPID)
field installed "$("$(path_of kubelet)" --version 2>/dev/null)"
field running "$("/proc/$pid/exe" --version 2>/dev/null)"
field state "$(show ActiveState)/$(show SubState)"
field restarts "$(show NRestarts)"
field startedAt "$( ((pid)) && date -d "$(TZ=UTC show ExecMainStartTimestamp)" +%s000)"`,
  schema: z.object({
    installed: versionField,
    running: versionField,
    state: z.string(),
    restarts: z.coerce.number(),
    startedAt: z.coerce.number(),
  }),
};

export const RESTART_KUBELET = sh`
systemctl daemon-reload
systemctl reset-failed kubelet 2>/dev/null || true
systemctl restart kubelet`;

/** The journals of the kubelet and the runtime, the last words of control-plane containers, and full disks. */
export const recentLogs = (seconds: number): Query<string> => ({
  kind: "logs",
  params: { seconds },
  script: sh`
field logs "$(
  for unit in containerd crio kubelet; do
    journalctl -q --no-pager -u "$unit" --since ${`-${seconds}s`} -n 200 | cut -c 1-1500
  done
  # A container has a log for each of its last two starts, so a second one means that it ended.
  for folder in /var/log/pods/kube-system_{etcd,kube-apiserver,kube-controller-manager,kube-scheduler}-*/*/; do
    for log in $(ls -t "$folder"*.log 2>/dev/null | head -n 2); do
      [[ $log != */0.log || -e $folder/1.log ]] && [[ -n $(find "$log" -mmin ${`-${Math.ceil(seconds / 60)}`}) ]] || continue
      echo "==> $log <=="
      tail -n 25 "$log" | cut -c 1-1500
    done
  done
  df -Ph / /var/lib /usr | awk '$5 + 0 >= 95 && !seen[$6]++ { print "Nearly full: " $0 }'
)"`,
  schema: z.object({ logs: z.string() }).transform(({ logs }) => logs),
});

/** How a node's kubelet is looked at: by gates, and for a failure's evidence. */
export interface NodeProbes {
  kubelet: Query<KubeletService>;
  logs(seconds: number): Query<string>;
}

export const KUBELET_UNIT: NodeProbes = { kubelet: kubeletService, logs: recentLogs };
