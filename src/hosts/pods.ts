import { sh } from "../runtime/shell.ts";

/**
 * Shell. Pods are found by their cgroups and log directories, which takes neither the API nor a runtime.
 *
 * - `pod_uids` lists the pods that were started here, and `pod_pids UID…` their processes.
 * - `end_all SECONDS COMMAND…` ends the processes that the command lists, by force once the time is up.
 */
export const POD_PROCESSES = sh`
pod_uids() { ls /var/log/pods 2>/dev/null | sed 's/.*_//' || true; }
pod_pids() {
  local uid
  for uid in "$@"; do printf 'pod%s\n' "$uid" "\${uid//-/_}"; done | { grep -lsF -f - /proc/[0-9]*/cgroup || true; } | cut -d/ -f3
}
end_all() {
  local grace=$((SECONDS + $1))
  shift
  kill -TERM $("$@") 2>/dev/null || true
  while [[ -n $("$@") ]]; do
    if ((SECONDS >= grace)); then kill -KILL $("$@") 2>/dev/null || true; fi
    if ((SECONDS >= grace + 60)); then echo "These processes cannot be killed: $("$@" | xargs). Reboot the node, then retry."; exit 1; fi
    sleep 0.2
  done
}`;
